"""A verdict says how much was watched, and "independent" is never claimed for too little."""

from pathlib import Path

import pytest

from access.marks import Source
from harness import build

WATCHING = Source(Path(__file__).parent / "watching.c")
PARALLEL = Source(Path(__file__).parent / "parallel.c")


def rows_of(eaves, case, *flags):
    result = eaves.profile(build(WATCHING.path, "gcc -O1"), case, verb="run", flags=flags)
    by_line = {row["line"]: row for row in result.view("dependencies")
               if row["file"] == str(WATCHING.path)}
    return {mark: by_line.get(line) for mark, line in WATCHING.lines.items()}


def test_exact_mode_watches_every_iteration(eaves):
    rows = rows_of(eaves, "short", "--access=exact")
    copy = rows["copy"]
    assert (copy["verdict"], copy["certain"], copy["threads_safe"]) == ("independent", True, True)
    assert (copy["iterations"], copy["watched_iterations"]) == (20 * 5000, 20 * 5000)
    assert (copy["safe_lanes"], copy["lanes"], copy["dependences"]) == (5000, "any", [])
    assert (rows["sweeps"]["type"], rows["sweeps"]["variable"]) == ("WAW", "y")

    (only,) = rows["once"]["dependences"]
    assert (only["type"], only["distance"], only["variable"]) == ("RAW", 2, "x")
    line = WATCHING.lines["once"]
    assert (only["source_line"], only["sink_line"]) == (line + 2, line + 1)

    for mark, doubt in [("kernel", "system-calls"), ("extended", "registers")]:
        row = rows[mark]
        assert (row["verdict"], row["doubt"], row["safe_lanes"]) == ("unknown", doubt, None)
        assert row["simd_pragma"] is row["parallel_pragma"] is None


def test_bursts_claim_no_more_than_they_saw(eaves):
    rows = rows_of(eaves, "long")
    copy = rows["copy"]
    assert (copy["verdict"], copy["certain"]) == ("independent", False)
    assert 1000 < copy["safe_lanes"] <= copy["watched_iterations"] < copy["iterations"]
    assert rows["distant"]["verdict"] == "unknown"
    assert rows["once"]["verdict"] in ("unknown", "dependent")
    assert rows["sweeps"] is None or rows["sweeps"]["verdict"] == "unknown"


def test_a_loop_that_outgrows_the_shadow_memory_says_so(eaves):
    # The two arrays take 96 MB, and their shadow would take five times as much.
    program = build(WATCHING.path, "gcc -O1 -DLONG=6000000")
    result = eaves.profile(program, "long", verb="run",
                           flags=["--access=exact", "--loop", "sweeps"])
    rows = {row["line"]: row for row in result.view("dependencies")}
    copy, sweeps = rows[WATCHING.lines["copy"]], rows[WATCHING.lines["sweeps"]]
    assert copy["verdict"] == "independent" and copy["outgrew_shadow"] and not copy["certain"]
    assert (sweeps["verdict"], sweeps["doubt"]) == ("unknown", "shadow-full")


@pytest.mark.parametrize("loop", [WATCHING.place("copy"), "copy"])
def test_loop_confines_exact_mode_to_its_function(eaves, loop):
    result = eaves.profile(build(WATCHING.path, "gcc -O1"), "short", verb="run",
                           flags=["--access=exact", "--loop", loop])
    (row,) = result.view("dependencies")
    assert (row["watched_iterations"], row["certain"]) == (20 * 5000, True)
    (other,) = result.view("dependencies", "--of", "once")
    assert (other["watched_iterations"], other["verdict"]) == (0, "unknown")


def test_a_result_without_tracing_says_how_to_get_them(eaves):
    result = eaves.record(build(WATCHING.path, "gcc -O1"), "short")
    outcome = eaves("report", result.path, "--view", "dependencies")
    assert outcome.status == 125 and "eaves run" in outcome.stderr


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_loops_in_and_around_parallel_regions(eaves, compiler):
    program = build(PARALLEL.path, f"{compiler} -O1 -fopenmp")
    result = eaves.record(program, verb="run", flags=["--access=exact"])
    assert not any("omp" in row["module"].split("/")[-1] for row in result.view("dependencies"))
    rows = {row["line"]: row for row in result.view("dependencies")
            if row["file"] == str(PARALLEL.path) and row["watched_iterations"]}
    assert sorted(rows) == sorted(PARALLEL.lines[mark] for mark in ("smooth", "updates", "steps"))
    assert rows[PARALLEL.lines["smooth"]]["verdict"] == "independent"
    # Each step reads what the one before has left in `a`.
    steps = rows[PARALLEL.lines["steps"]]
    assert (steps["type"], steps["variable"], steps["distance"]) == ("RAW", "a", 1)
