"""Past the budget on contexts, cold paths are summed, and all that is called exact stays so."""

import pytest

from harness import COLD_ROW, NO_BUDGET, all_specs, false_claims, program
from oracle.tracee import fix_addresses

LEVELS = [f"level{number}" for number in range(20, -1, -1)]


def tree_of(result):
    return sorted((row["path"], row["calls"], row["self_instructions"], row["total_exact"])
                  for row in result.contexts() if "main" in row["path"])


def test_a_million_paths(eaves):
    command = program("contexts/cold_paths").command()
    settings = {"EAVES_CONTEXT_BUDGET": 2000}
    result = eaves.profile(*command, env=settings)

    assert len(result.contexts()) < 2500
    assert COLD_ROW in result.outcome.stderr
    for depth, name in enumerate(LEVELS):
        assert result.function(name)["calls"] == 2 ** depth
    (rare,) = result.contexts("main", *LEVELS, "rare")
    assert (rare["calls"], rare["self_flop"]) == (1, 7)

    (top,) = result.contexts("main", "level20")
    beneath = sum(result.function(name)["self_instructions"] for name in [*LEVELS, "rare"])
    assert (top["total_instructions"], top["total_exact"]) == (beneath, True)
    assert not result.function("level10")["total_exact"]
    assert "≥" in result.report("--view", "callers", "--of", "level0")

    (hot,) = result.contexts("main", "outer", "middle", "inner", "spin")
    assert hot["self_instructions"] > 0.95 * result.function("spin")["self_instructions"]
    assert tree_of(eaves.record(*command, env=settings)) == tree_of(result)


@pytest.mark.parametrize("flags", [["--contexts", "all"], ["--only", "main"]])
def test_all_contexts_can_be_kept(eaves, flags):
    result = eaves.record(*program("limits/many_contexts").command(), flags=flags, env=NO_BUDGET)
    assert result.contexts(COLD_ROW) == []
    assert all(row["total_exact"] for row in result.contexts())


@pytest.mark.parametrize("spec", [spec for spec in all_specs() if spec.oracle],
                         ids=lambda spec: spec.name)
def test_what_is_called_exact_agrees_with_the_whole_tree(eaves, spec):
    folded, whole = (eaves.record(*spec.command(), flags=["--contexts", which],
                                  env=spec.env | NO_BUDGET, preexec_fn=fix_addresses)
                     for which in ("auto", "all"))
    assert (folded.outcome.status, folded.outcome.stdout) == (spec.exit, whole.outcome.stdout)
    assert false_claims(folded, whole) == []
