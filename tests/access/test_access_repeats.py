"""Exact mode skips the periods of a trace that repeats itself, and its results stay exact."""

import pytest

from harness import build
from marks import Source

REPEATS = Source("repeats.c")
N = 16384
STEPS = 300
LINES = N * 8 // 64  # of one array of doubles, which is four times as large as L1

TEAM = Source("team_steps.c")
TEAM_N = 131072
TEAM_STEPS = 101


def run(eaves, case, function, caches="32K:8,1M:16"):
    return eaves.record(build(REPEATS.path, "gcc -O1"), case, verb="run",
                        flags=["--access=exact", "--loop", function, "--cache", caches])


def loop(result, view, mark):
    (row,) = [row for row in result.view(view) if row["line"] == REPEATS.lines[mark]]
    return row


def test_a_change_within_a_skipped_period_is_seen(eaves):
    result = run(eaves, "change", "permute")
    assert [row["count"] for row in REPEATS.rows(result, "permute")] == [STEPS * N] * 3
    row = loop(result, "dependencies", "permute")
    assert (row["verdict"], row["type"], row["distance"]) == ("dependent", "RAW", 3)
    assert (row["watched_iterations"], row["certain"]) == (STEPS * N, True)


def test_the_program_may_end_within_a_period(eaves):
    result = run(eaves, "swap", "permute")
    calls = STEPS + 1
    assert [row["count"] for row in REPEATS.rows(result, "permute")] == [calls * N] * 3
    # Each call misses every line of both arrays. The indices may straddle one line more.
    misses = loop(result, "locality", "permute")["l1_misses"]
    assert misses in (calls * (2 * LINES + LINES // 2 + more) for more in (0, 1))


def test_a_distance_counts_the_skipped_iterations(eaves):
    result = run(eaves, "span", "span_all_steps")
    row = loop(result, "dependencies", "steps")
    through_memory = [(each["type"], each["distance"]) for each in row["dependences"]
                      if each["variable"] == "first"]
    assert through_memory == [("RAW", STEPS - 1)]
    assert (row["watched_iterations"], row["consecutive_iterations"]) == (STEPS, STEPS)
    assert loop(result, "locality", "sum")["l1_misses"] == STEPS * LINES


@pytest.mark.parametrize("caches", ["32K:8,64K:8", "16K:8,32K:8,64K:8"])
def test_the_last_level_goes_on_missing(eaves, caches):
    result = run(eaves, "span", "span_all_steps", caches)
    assert loop(result, "locality", "sum")["dram_bytes"] == pytest.approx(STEPS * N * 8, abs=64)


def run_team(eaves, case, *flags, compiler="gcc", caches="32K:8,256K:8,4M:16:2"):
    return eaves.record(build(TEAM.path, f"{compiler} -O1 -fopenmp"), case, verb="run",
                        flags=["--access=exact", "--cache", caches, *flags])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("case, scope", [("many_regions", "many_regions"), ("many_regions", None),
                                         ("one_region", "one_region"), ("one_region", None)])
def test_each_thread_of_a_team_is_traced_whole(eaves, compiler, case, scope):
    result = run_team(eaves, case, *(["--loop", scope] if scope else []), compiler=compiler)
    assert [row["count"] for row in TEAM.rows(result, "halve")
            if row["variable"] in ("a", "b")] == [TEAM_STEPS * TEAM_N] * 2
    row = max((row for row in result.view("dependencies") if row["function"] == "halve"),
              key=lambda row: row["iterations"])
    assert (row["verdict"], row["watched_iterations"]) == ("independent", TEAM_STEPS * TEAM_N)


def test_threads_that_skip_still_share_the_last_level(eaves):
    """Each thread has 1 MiB of data, so 1.5 MiB would hold those of one, but not those of both."""
    def dram_bytes(last_level):
        result = run_team(eaves, "one_region", caches=f"32K:8,256K:8,{last_level}:12:2")
        return sum(row["dram_bytes"] for row in result.view("locality")
                   if row["function"] == "halve")

    array_bytes = TEAM_N * 8
    assert dram_bytes("3M") <= 3 * array_bytes
    # A step reads one array and writes back the other. The thread that ended a step last may find
    # its data again, if it also begins the next one first.
    assert dram_bytes("1536K") >= TEAM_STEPS * array_bytes / 2
