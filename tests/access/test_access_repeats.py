"""Exact mode skips the periods of a trace that repeats itself, and its results stay exact."""

from harness import build
from marks import Source

REPEATS = Source("repeats.c")
N = 16384
STEPS = 300
LINES = N * 8 // 64  # of one array of doubles, which is four times as large as L1


def run(eaves, case, function):
    return eaves.record(build(REPEATS.path, "gcc -O1"), case, verb="run",
                        flags=["--access=exact", "--loop", function, "--cache", "32K:8,1M:16"])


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
