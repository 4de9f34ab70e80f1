"""--access and its options, as a user meets them."""

from pathlib import Path

import pytest

from harness import build, refusal
from marks import Source

TEXTBOOK = Source("textbook.c")


@pytest.fixture
def command():
    return [build(TEXTBOOK.path, "gcc -O1"), "shapes", 100, 2]


def test_the_summary_shows_accesses_and_leads_to_them(eaves, command):
    result = eaves.record(*command, verb="run", flags=["--access"])
    assert "Memory accesses" in result.outcome.stderr
    assert result.outcome.stderr.rstrip().endswith("--view access")
    assert "modelled" in result.report("--view", "locality")
    assert "modelled" in result.report("--view", "roofline")


@pytest.mark.parametrize("view", ["access", "locality"])
def test_a_result_without_accesses_names_the_command(eaves, command, view):
    result = eaves.record(*command)
    line = refusal(eaves("report", result.path, "--view", view))
    assert f"eaves run --access -- {command[0]} shapes 100 2" in line
    assert "l2_bytes" not in result.view("roofline")[0]


@pytest.mark.parametrize("loop", [TEXTBOOK.place("triangle"), "triangle"])
def test_loop_narrows_the_analysis(eaves, command, loop):
    result = eaves.record(*command, verb="run", flags=["--access", "--loop", loop])
    assert {row["function"] for row in result.view("access")} == {"triangle"}


def test_a_loop_that_did_not_run_lists_the_nearest_and_keeps_the_result(eaves, command):
    line = TEXTBOOK.lines["triangle"] + 1
    result = eaves.record(*command, verb="run", flags=["--access", "--loop", f"textbook.c:{line}"])
    assert result.outcome.status == 125
    assert f"the nearest are {TEXTBOOK.place('triangle')} in triangle" in result.outcome.stderr
    assert {"triangle", "mixed"} <= {row["function"] for row in result.view("access")}


@pytest.mark.parametrize("flags, complaint", [
    (["--loop", "main"], "need --access"),
    (["--access", "--cache", "32K"], "SIZE:WAYS"),
    (["--access", "--cache", "33K:8x"], "SIZE:WAYS"),
    (["--access", "--cache", "1000:8"], "multiple"),
    (["--access=sometimes"], "exact")])
def test_bad_options_are_refused_before_the_run(eaves, flags, complaint):
    assert complaint in refusal(eaves("run", *flags, "--", "echo", "ran"))


def test_exact_mode_claims_no_times(eaves, command):
    result = eaves.record(*command, verb="run", flags=["--access=exact"])
    assert result.function("triangle")["self_time"] is None


def test_a_hot_loop_is_watched_after_a_long_start(eaves):
    program = build(Path(__file__).with_name("long_start.c"), "gcc -O1")
    result = eaves.profile(program, verb="run", flags=["--access=exact"])
    assert result.function("level8")["total_flop"] == sum(4**level for level in range(9))
    (row,) = [row for row in result.view("access")
              if row["function"] == "fill" and row["access"] == "write"]
    assert (row["type"], row["stride"], row["variable"]) == ("constant", 3, "on_stack")
    # The first few turns of cold code tell only the caches.
    assert row["count"] == pytest.approx(100 * 1000, abs=16)
