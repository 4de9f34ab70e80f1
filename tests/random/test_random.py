"""Random programs end in the same state under Eaves as natively, with the oracle's counts.

`--seeds 10000` runs more of them, and `--seeds 4711:4712` only that one. The assembly of a failing
test stays in its temporary folder.
"""

import oracle
from harness import MODES, NO_BUDGET, false_claims, require_cpu
from harness.machine import cpu_features
from random_executable import Executable

SEEDS_PER_EXECUTABLE = 25
# The optimiser borrows registers only for loops that it has seen make several trips. From 64 on,
# baseline code uses the fast dispatch.
ALL_MODES = MODES | {f"hot after {runs}": {"EAVES_HOT_THRESHOLD": runs} for runs in (8, 64)}
# Where a debug file might give them lines, no two calls share a context.
ALL_MODES["unshared"] = {"EAVES_DEBUG_PATH": "debug"}


def pytest_generate_tests(metafunc):
    seeds = range(*map(int, metafunc.config.getoption("seeds").split(":")))
    batches = [alike[start:start + SEEDS_PER_EXECUTABLE] for alike in (seeds[::2], seeds[1::2])
               for start in range(0, len(alike), SEEDS_PER_EXECUTABLE)]
    batches.sort(key=min)
    metafunc.parametrize("seeds", batches, ids=lambda batch: f"{batch[0]}..{batch[-1]}")


def tree_of(result):
    return sorted((row["path"], row["name"], row["calls"], row["self_instructions"])
                  for row in result.view("top-down") if row["self_instructions"])


def test_random_programs(eaves, seeds):
    require_cpu("avx2", "fma", "bmi2")
    executable = Executable(seeds, cpu_features(), eaves.folder / "random")
    output = eaves.folder / "output"

    with output.open("wb") as stdout:
        eaves.native(executable.path, stdout=stdout).ok()
    native = executable.final_states(output.read_bytes())
    with output.open("wb") as stdout:
        counts = oracle.count([executable.path], stdout=stdout)
    assert executable.final_states(output.read_bytes()) == native, "stepping changed the program"

    trees = {}
    for mode, settings in ALL_MODES.items():
        with output.open("wb") as stdout:
            result = eaves.record(executable.path, env=settings, stdout=stdout)
        result.outcome.ok()
        states = executable.final_states(output.read_bytes())
        assert [part for part in native if states[part] != native[part]] == [], mode
        assert oracle.differences(counts, result.functions(), "random") == [], mode
        trees[mode] = tree_of(result)
        if mode == "default":
            whole = result
    assert [mode for mode, tree in trees.items() if tree != trees["unshared"]] == []

    for hot_after in (1, 64):
        with output.open("wb") as stdout:
            folded = eaves.record(executable.path, stdout=stdout,
                                  env=NO_BUDGET | {"EAVES_HOT_THRESHOLD": hot_after})
        assert executable.final_states(output.read_bytes()) == native
        assert oracle.differences(counts, folded.functions(), "random") == []
        assert false_claims(folded, whole) == []

    with output.open("wb") as stdout:
        traced = eaves.record(executable.path, verb="run", flags=["--access=exact"], stdout=stdout)
    assert executable.final_states(output.read_bytes()) == native
    assert oracle.differences(counts, traced.functions(), "random") == []
