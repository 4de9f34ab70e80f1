"""Past the limit on contexts, totals stay exact and the overflow is a named row."""

import pytest

from harness import MODES, program

COUNTS = ("calls", "self_flop", "self_bytes", "self_instructions")


@pytest.mark.parametrize("mode", MODES)
def test_flat_counts_are_those_of_an_unlimited_run(eaves, mode):
    command = program("limits/many_contexts").command()
    result = eaves.profile(*command, env=MODES[mode] | {"EAVES_MAX_CONTEXTS": 100})

    assert [result.function("leaf")[key] for key in COUNTS] == [1024, 1024, 8 * 1024, 2 * 1024]
    for level in range(1, 11):
        calls = 2 ** (10 - level)
        row = result.function(f"level{level}")
        assert [row[key] for key in COUNTS] == [calls, 0, 24 * calls, 3 * calls]

    assert len(result.contexts()) < 150
    roots = {row["name"]: row["total_flop"] for row in result.contexts() if len(row["path"]) == 1}
    (overflow,) = [name for name, flop in roots.items() if name.startswith("[") and flop]
    assert roots["_start"] + roots[overflow] == 1024


@pytest.mark.parametrize("name, flop", [
    ("threads/same_code", 3 * 4 * 300_000),
    ("contexts/exceptions", 15 * 200),
    ("processes/fork", 4 * 10_000),
])
def test_programs_run_on_when_start_up_alone_passes_the_limit(eaves, name, flop):
    result = eaves.profile(*program(name).command(), env={"EAVES_MAX_CONTEXTS": 20})
    assert result.summary["flop"] == flop
