"""--access and its options, as a user meets them."""

from pathlib import Path

import pytest

from harness import build, refusal
from marks import Source

TEXTBOOK = Source("textbook.c")
LINKED = Source("linked.c")


@pytest.fixture
def command():
    return [build(TEXTBOOK.path, "gcc -O1"), "shapes", 100, 2]


def test_the_summary_shows_accesses_and_leads_to_them(eaves, command):
    result = eaves.record(*command, verb="run", flags=["--access"])
    assert "Memory accesses" in result.outcome.stderr
    assert result.outcome.stderr.rstrip().endswith("--view access")
    assert "modelled" in result.report("--view", "locality")
    assert "modelled" in result.report("--view", "roofline")


def test_a_plain_run_has_accesses_but_does_not_list_them(eaves, command):
    result = eaves.profile(*command, verb="run")
    assert "Memory accesses" not in result.outcome.stderr
    assert "triangle" in {row["function"] for row in result.view("access")}
    assert "triangle" in {row["function"] for row in result.view("locality")}


def test_a_plain_run_names_no_block_after_the_one_whose_place_it_took(eaves):
    source = Source("churn.c")
    result = eaves.profile(build(source.path, "gcc -O1"), verb="run")
    assert result.function("malloc")["calls"] >= 100_000
    places = {name: {row["allocated_at"] for row in result.view("access")
                     if row["function"] == name} for name in ("walk_list", "sum_array")}
    assert places["sum_array"] == {source.place("array")}
    assert places["walk_list"] and places["walk_list"] <= {None, source.place("node")}


@pytest.mark.parametrize("view", ["access", "locality"])
def test_a_result_without_accesses_names_the_command(eaves, command, view):
    result = eaves.record(*command)
    line = refusal(eaves("report", result.path, "--view", view))
    assert f"eaves run -- {command[0]} shapes 100 2" in line
    assert "l2_bytes" not in result.view("roofline")[0]


@pytest.mark.parametrize("loop", [TEXTBOOK.place("triangle"), "triangle"])
def test_loop_narrows_the_analysis(eaves, command, loop):
    result = eaves.record(*command, verb="run", flags=["--access", "--loop", loop])
    assert {row["function"] for row in result.view("access")} == {"triangle"}


@pytest.mark.parametrize("debug, loop", [("-g0", "sum_of"), ("-g", LINKED.place("sum"))])
def test_exact_mode_traces_only_the_chosen_function_of_a_library(eaves, debug, loop):
    library = build(LINKED.path, f"gcc -O1 {debug} -shared -fPIC -DLIBRARY", "libsum.so")
    program = build(LINKED.path, f"gcc -O1 -Wl,--no-as-needed {library}")
    result = eaves.record(program, verb="run",
                          flags=["--access=exact", "--loop", loop, "--cache", "32K:8"])
    # The model has not seen main() bring the array into the cache, so each line misses.
    assert [row["l1_misses"] for row in result.view("locality") if row["kind"] == "loop"] == [
        2048 * 8 // 64]


def test_a_loop_that_did_not_run_lists_the_nearest_and_keeps_the_result(eaves, command):
    line = TEXTBOOK.lines["triangle"] + 1
    result = eaves.record(*command, verb="run", flags=["--access", "--loop", f"textbook.c:{line}"])
    assert result.outcome.status == 125
    assert f"the nearest are {TEXTBOOK.place('triangle')} in triangle" in result.outcome.stderr
    assert {"triangle", "mixed"} <= {row["function"] for row in result.view("access")}


@pytest.mark.parametrize("flags, complaint", [
    (["--access=off", "--loop", "main"], "cannot go with --access=off"),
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
