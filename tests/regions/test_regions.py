"""Markers among threads, children, recursion and mistakes; and --only. cases.c has the programs."""

import pytest
from marked import HERE, marked, notes, regions

from harness import MODES

in_every_mode = pytest.mark.parametrize("mode", MODES)


def profile(eaves, case, *flags, mode="default"):
    program = marked("cases.c", "gcc -O2 -fopenmp")
    return eaves.profile(program, case, flags=flags,
                         env=MODES[mode] | {"OMP_WAIT_POLICY": "passive"})


@in_every_mode
@pytest.mark.parametrize("case, expected, flop", [
    ("nested", {"outer": (1, 1 + 20000 * 12), "inner": (20001, 20000 * 10 + 7)}, 20000 * 12 + 8),
    ("overlapping", {"a": (1, 11), "b": (1, 110)}, 1111),
    ("recursive", {"return": (200, 200 * 101), "descend": (100, 100)}, 200 * 101 + 1100),
    ("leaping", {"leap": (1, 110)}, 120),
    ("openmp", {"first": (1, 3), "opened": (5, 15000), "each": (15, 150)}, 315153),
    ("pool", {"start": (1, 1)}, 50001),
    ("children", {"family": (1, 110)}, 111),
])
def test_counts(eaves, mode, case, expected, flop):
    result = profile(eaves, case, mode=mode)
    assert regions(result) == expected
    assert result.summary["flop"] == flop
    assert "egion" not in notes(result)


def test_regions_nest_in_the_tree_and_toggling_does_not_grow_it(eaves):
    result = profile(eaves, "nested")
    paths = {tuple(name for name in row["path"] if name.startswith("[region")): row["total_flop"]
             for row in result.contexts("solve")}
    assert paths == {("[region outer]",): 1, ("[region outer]", "[region inner]"): 200000,
                     ("[region inner]",): 7}
    # 20000 entries would overflow this many contexts, if each made one.
    small = eaves.profile(*result.summary["command"], env={"EAVES_MAX_CONTEXTS": 10000})
    assert not small.functions("[context overflow]")


def test_regions_hold_when_contexts_overflow(eaves):
    program = marked("cases.c", "gcc -O2 -fopenmp")
    result = eaves.profile(program, "overlapping", env={"EAVES_MAX_CONTEXTS": 50})
    assert regions(result) == {"a": (1, 11), "b": (1, 110)}


def test_unbalanced_markers_are_reported(eaves):
    result = profile(eaves, "unbalanced")
    assert regions(result) == {"open": (1, 10)}
    assert result.summary["flop"] == 11
    for words in ("ended region 'ghost'", "without a name", "'open' was never ended"):
        assert words in notes(result)


def test_regions_past_the_limit_lose_no_work(eaves):
    result = profile(eaves, "many")
    assert regions(result) == {f"r{i}": (1, 1) for i in range(1000)}
    assert result.summary["flop"] == 1100
    (note,) = result.summary["notes"]
    assert "more than 1000 regions" in note


def test_odd_names(eaves):
    assert regions(profile(eaves, "odd_names")) == {"x" * 200: (1, 5),
                                                    'two lines; "\\\ufffd': (1, 5)}


def test_only_an_inlined_function(eaves):
    result = profile(eaves, "inlined", "--only", "kernel")
    assert result.summary["flop"] == 1100
    assert "--only kernel: 10011 FLOP" in notes(result)
    assert result.function("inlined")["self_instructions"] == 0
    assert result.function("solve")["calls"] == 1

    source = (HERE / "cases.c").read_text().splitlines()
    in_cases = [(source[row["line"] - 1], row["flop"]) for row in result.view("lines")
                if row["flop"] and row["file"].endswith("cases.c")]
    assert in_cases == [("  ADD(100);  // in the kernel", 100)]
    assert sum(row["flop"] for row in result.view("lines")) == 1100


def test_only_takes_in_openmp_workers_and_leaves_out_pauses(eaves):
    assert profile(eaves, "openmp", "--only", "parallel").summary["flop"] == 3 + 15000 + 300000


def test_only_takes_several_names(eaves):
    assert profile(eaves, "inlined", "--only", "kernel", "--only", "tidy").summary["flop"] == 11100


def test_only_a_mistyped_name_keeps_everything(eaves):
    result = profile(eaves, "inlined", "--only", "kernle")
    assert result.summary["flop"] == sum(row["flop"] for row in result.view("lines")) == 11111
    assert "did you mean 'kernel'" in notes(result)


@pytest.mark.parametrize("flag", ["--access", "--access=exact"])
@pytest.mark.parametrize("case, expected", [
    ("overlapping", {"a": (1, 11), "b": (1, 110)}),
    ("recursive", {"return": (200, 200 * 101), "descend": (100, 100)}),
    ("openmp", {"first": (1, 3), "opened": (5, 15000), "each": (15, 150)}),
])
def test_counts_while_accesses_are_watched(eaves, flag, case, expected):
    result = eaves.profile(marked("cases.c", "gcc -O2 -fopenmp"), case, verb="run", flags=[flag],
                           env={"OMP_WAIT_POLICY": "passive"})
    assert regions(result) == expected
