"""The cache model against arithmetic, against Cachegrind, and in bursts against itself."""

import re

import pytest
from pytest import approx

from harness import build, require_cpu
from marks import Source, pattern

TEXTBOOK = Source("textbook.c")
CACHES = "32K:8,256K:8,4M:16"
LEVELS = ["l2_bytes", "l3_bytes", "dram_bytes"]


def run(eaves, mode, *arguments, compiler="gcc -O1", caches=CACHES):
    return eaves.record(build(TEXTBOOK.path, compiler), *arguments, verb="run",
                        flags=[f"--access={mode}", "--cache", caches])


def inner_loop(result, function, view="locality"):
    trips = {row["id"]: row["iterations"] for row in result.loops(function)}
    return max((row for row in result.view(view) if row["id"] in trips),
               key=lambda row: trips[row["id"]])


def test_interchanging_a_matrix_multiply(eaves):
    result = run(eaves, "exact", "matrices", 128, 1)
    strides = {name: {pattern(row) for row in result.view("access", "--of", name)
                      if row["count"] >= 128 ** 3}
               for name in ("naive", "interchanged")}
    assert ("constant", 128) in strides["naive"]
    assert {kind for kind, _ in strides["interchanged"]} <= {"unit", "uniform"}

    # A column of b falls into four sets of L1, so each element costs a line. A row costs an eighth.
    naive, interchanged = (inner_loop(result, name) for name in ("naive", "interchanged"))
    assert naive["l1_misses"] == approx(128 ** 3, rel=0.02)
    assert interchanged["l1_misses"] == approx(128 ** 3 / 8, rel=0.02)
    assert naive["percent_line_used"] == approx(12.5, abs=1)
    assert interchanged["percent_line_used"] == approx(100, abs=1)
    assert (interchanged["percent_unit"], interchanged["percent_constant"]) == (100, 0)
    assert naive["percent_constant"] >= 25


def test_structures_against_arrays(eaves):
    n = 40_000
    result = run(eaves, "exact", "layouts", n, 3)
    for function, stride, used in [("of_structures", 8, 12.5), ("of_arrays", 1, 100)]:
        (row,) = result.view("access", "--of", function)
        assert (row["stride"], row["count"]) == (stride, 3 * n)
        loop = inner_loop(result, function)
        assert loop["percent_line_used"] == approx(used, abs=0.5)
        assert loop["footprint"] == approx(8 * stride * n, rel=0.12)
        assert loop["l2_bytes"] == approx(3 * 8 * stride * n, rel=0.05)


@pytest.mark.parametrize("feature, flags, used", [
    ("avx2", "", {"outer_lanes": 50}),
    ("avx512bw", "-DAVX512",
     {"every_other": 50, "ends_across_lines": 25, "single_bytes": 12.5, "compressed": 50})])
def test_inactive_lanes_use_nothing_of_a_line(eaves, feature, flags, used):
    require_cpu(feature)
    result = eaves.record(build(Source("masked.c").path, f"gcc -O1 {flags}"), verb="run",
                          flags=["--access=exact", "--cache", CACHES])
    assert {name: inner_loop(result, name)["percent_line_used"] for name in used} \
        == approx(used, abs=0.5)


def test_trips_and_mixed_strides(eaves):
    result = run(eaves, "exact", "shapes", 100, 2)
    loop = inner_loop(result, "triangle")
    assert (loop["min_trips"], loop["mean_trips"], loop["max_trips"]) == (3, 52.5, 102)
    (row,) = result.view("access", "--of", "mixed")
    assert row["type"] == "unit"
    assert (row["percent_unit"], row["percent_irregular"]) == approx((75, 25), abs=0.5)


@pytest.mark.parametrize("arguments", [("matrices", 96, 1), ("stencil", 700, 2)])
def test_l1_misses_are_cachegrinds(eaves, arguments):
    program = build(TEXTBOOK.path, "gcc -O1")
    eaves.native("valgrind", "--tool=cachegrind", "--cache-sim=yes", "--D1=16384,4,64",
                 "--cachegrind-out-file=counts", program, *arguments).ok()
    text = (eaves.folder / "counts").read_text()
    events = re.findall(r"^events: (.*)", text, re.M)[0].split()
    result = run(eaves, "exact", *arguments, caches="16K:4,256K:8")

    for function in ["naive", "interchanged"] if arguments[0] == "matrices" else ["stencil"]:
        lines = re.findall(rf"^fn={function}\n((?:\d.*\n)+)", text, re.M)[0].splitlines()
        counts = [dict(zip(events, map(int, line.split()[1:]))) for line in lines]
        misses = sum(row["l1_misses"] for row in result.view("locality", "--of", function))
        assert misses == approx(sum(c["D1mr"] + c["D1mw"] for c in counts), rel=0.02)


# Two arrays are read, and the third is fetched and written back: 32 bytes an element, at each level
# that they do not fit.
@pytest.mark.parametrize("n, levels_passed", [(512, 0), (4096, 1), (65536, 2), (524288, 3)])
def test_a_triad_for_each_level(eaves, n, levels_passed):
    require_cpu("avx2")
    for mode, elements in [("exact", 2 ** 23), ("bursts", 2 ** 29)]:
        result = run(eaves, mode, "triad", n, elements // n, compiler="gcc -O3 -mavx2")
        loop = inner_loop(result, "triad", "roofline")
        assert loop["flop"] == 2 * elements and loop["bytes"] == 24 * elements
        expected = [32 * (level < levels_passed) for level in range(3)]
        assert [loop[level] / elements for level in LEVELS] == approx(expected, rel=0.03, abs=0.3)
        arrays = [row for row in result.view("access", "--of", "triad") if row["allocated_at"]]
        assert inner_loop(result, "triad")["footprint_is_lower_bound"] == (mode == "bursts")
        assert [pattern(row) for row in arrays] == [("unit", 1)] * 3
    if levels_passed == 3:
        assert loop["bound_by"] == "DRAM"
        assert loop["dram_intensity"] == approx(2 / 32, rel=0.03)


def test_bursts_agree_with_exact_mode_on_a_stencil(eaves):
    exact, bursts = (inner_loop(run(eaves, mode, "stencil", 1500, repeats), "stencil", "roofline")
                     for mode, repeats in [("exact", 3), ("bursts", 200)])
    assert [bursts[level] / 200 for level in LEVELS] == approx(
        [exact[level] / 3 for level in LEVELS], rel=0.1)
    # Rows are 12 kB, so L1 loses each before its last use, and L2 does not.
    assert exact["l2_bytes"] > exact["l3_bytes"] == approx(3 * 24 * 1498 ** 2, rel=0.03)
