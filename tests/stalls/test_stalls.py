"""The evidence on stalls against arithmetic, and the limits and advice that follow from it."""

import contextlib
import re
import sqlite3
from pathlib import Path

import pytest

from harness import Eaves, build

SOURCE = Path(__file__).with_name("stalls.c")
COINS, LINES, ROWS, PAGES, TURN = 1 << 18, 1 << 17, 256, 4096, 1000
CACHES = "32K:8,256K:8,1M:16"  # which the 8 MiB of the ring overflow


def record(eaves, group, repeats, *flags, verb="run"):
    result = eaves.record(build(SOURCE, "gcc -O1 -pthread"), group, repeats, verb=verb, flags=flags)
    result.outcome.ok()
    return result


def query(result, statement, *values):
    with contextlib.closing(sqlite3.connect(result.path / "rank-0.sqlite")) as file, file:
        file.row_factory = sqlite3.Row
        return [dict(row) for row in file.execute(statement, values)]


def rows_in(result, table, function):
    return query(result, f"SELECT t.* FROM {table} t JOIN nodes n ON t.node = n.id"
                         " JOIN functions f ON n.function = f.id WHERE f.name = ?", function)


def stalls_in(result, function):
    rows = rows_in(result, "stalls", function)
    assert rows
    return {key: sum(row[key] for row in rows) for key in rows[0]}


def bottleneck(result, function):
    return max((row for row in result.view("bottlenecks") if row["function"] == function),
               key=lambda row: row["time"])


def place(mark):
    lines = SOURCE.read_text().splitlines()
    return f"stalls.c:{1 + next(i for i, line in enumerate(lines) if line.endswith('@' + mark))}"


@pytest.fixture(scope="module")
def branches(tmp_path_factory):
    return record(Eaves(tmp_path_factory.mktemp("branches")), "branches", 8, "--access=exact")


@pytest.fixture(scope="module")
def misses(tmp_path_factory):
    return record(Eaves(tmp_path_factory.mktemp("misses")), "misses", 8, "--access=exact",
                  "--cache", CACHES)


# No predictor beats the rarer side's share. A loop of 1 to 16 trips is best predicted to go on,
# which is wrong at 15 of 16 exits.
@pytest.mark.parametrize("function, events, low, high", [
    ("branch_on_fair", COINS, 0.46, 0.54),
    ("branch_on_biased", COINS, 0.09, 0.15),
    ("branch_on_periodic", COINS, 0, 0.005),
    ("varying_trips", COINS // 8, 0.85, 1.4),
    ("fixed_trips", COINS // 8, 0, 0.02),
])
def test_mispredictions(branches, function, events, low, high):
    stalls = stalls_in(branches, function)
    assert stalls["modelled_instructions"] > 0
    assert low <= stalls["mispredictions"] / (8 * events) <= high


def test_loop_exits_are_told_from_other_branches(branches):
    exits, coins = stalls_in(branches, "varying_trips"), stalls_in(branches, "branch_on_fair")
    assert exits["exit_mispredictions"] == exits["mispredictions"]
    assert coins["exit_mispredictions"] < coins["mispredictions"] / 100


def test_each_miss_of_a_chase_is_exposed(misses):
    stalls = stalls_in(misses, "chase")
    for key in "dram_unprefetched", "dram_exposed", "dependent_misses":
        assert stalls[key] == pytest.approx(8 * LINES, rel=0.1)
    # The ring has 2,048 pages, which a TLB holds.
    assert stalls["tlb_misses"] < LINES


def test_independent_misses_overlap(misses):
    stalls = stalls_in(misses, "look_up")
    assert stalls["dram_unprefetched"] == pytest.approx(8 * LINES, rel=0.15)
    assert stalls["dram_exposed"] < stalls["dram_unprefetched"] / 10
    assert stalls["dependent_misses"] < stalls["dram_unprefetched"] / 10


def test_a_stream_is_prefetched(misses):
    stalls = stalls_in(misses, "stream")
    assert stalls["misses"] == pytest.approx(8 * LINES, rel=0.05)
    assert stalls["dram_unprefetched"] + stalls["strided_misses"] < stalls["misses"] / 100


def test_padding_ends_the_conflicts_of_a_column(misses):
    accesses = 8 * 1024 * ROWS
    for function in "columns_of_aligned", "columns_of_narrow":
        # Conflicts are counted on one line in 16, and a column has only 256 lines.
        assert 0.4 * accesses < stalls_in(misses, function)["conflict_misses"] < 1.1 * accesses
    assert stalls_in(misses, "columns_of_padded")["conflict_misses"] < accesses / 100


def test_a_plain_run_reaches_each_phase(eaves):
    result = record(eaves, "misses", 50)
    for function in "chase", "columns_of_aligned":
        assert stalls_in(result, function)["misses"] > 0.8 * 50 * LINES
    stalls = stalls_in(result, "chase")
    assert stalls["dependent_misses"] == pytest.approx(50 * LINES, rel=0.1)
    assert {row["variable"] for row in rows_in(result, "stall_sources", "chase")} == {"ring"}


@pytest.mark.parametrize("verb", ["run", "count"])
def test_kernel_time_goes_to_its_rows(eaves, verb):
    repeats = 60
    result = record(eaves, "kernel", repeats, verb=verb)
    touch = bottleneck(result, "touch")
    assert touch["limit"] == "page-faults" and touch["kernel_time"] > 0.7 * touch["time"]
    assert "keeps giving memory back" in touch["evidence"]
    assert stalls_in(result, "touch")["faults"] == pytest.approx(repeats * PAGES, rel=0.15)
    compute = bottleneck(result, "compute")
    assert compute["kernel_time"] < 0.05 * compute["time"]
    assert bottleneck(result, "read")["limit"] == "system-calls"
    if verb == "run":
        assert f"the block from {place('mapping')}" in touch["evidence"]


def test_sharing_is_false_or_true_and_has_its_variable(eaves):
    repeats = 1000
    result = record(eaves, "sharing", repeats, "--access=exact")
    accesses = 2 * repeats * TURN
    for name, kind in ("neighbours", "false"), ("common", "true"), ("apart", None):
        stalls = stalls_in(result, f"count_in_{name}")
        assert stalls["searched_instructions"] > 0
        for each in "false", "true":
            low, high = (accesses / 4, 2 * accesses) if each == kind else (0, 0)
            assert low <= stalls[f"{each}_transfers"] <= high
        sources = rows_in(result, "stall_sources", f"count_in_{name}")
        assert {(row["kind"], row["variable"]) for row in sources if "sharing" in row["kind"]} == (
            {(f"{kind}-sharing", name)} if kind else set())

    # Threads that take turns lose no time. Each loop is given the time that it would take if they
    # fought over their lines.
    query(result, "UPDATE run SET timed = 1")
    query(result, "UPDATE tallies SET cpu_ns = 20 * iterations, samples = 100 WHERE iterations > ?",
          accesses // 4)
    advice = {row["function"]: row for row in result.view("advice") if "sharing" in row["rule"]}
    assert {name: row["rule"] for name, row in advice.items()} == {
        "count_in_neighbours": "false-sharing", "count_in_common": "true-sharing"}
    assert "`neighbours`" in advice["count_in_neighbours"]["evidence"]
    assert bottleneck(result, "count_in_neighbours")["limit"] == "sharing"
    assert bottleneck(result, "count_in_apart")["limit"] == "unknown"


def test_constants_are_ordered_as_the_hardware_is(eaves):
    (constants,) = query(eaves.record("true", verb="run"), "SELECT * FROM constants")
    assert 0.1 < constants["cycle_ns"] < 2
    assert 5 < constants["misprediction_ns"] / constants["cycle_ns"] < 60
    assert 0 < constants["l2_latency_ns"] < constants["dram_latency_ns"]
    assert 2 * constants["dram_interval_ns"] < constants["dram_latency_ns"]
    assert 0 < constants["l2_fill_ns"] < constants["dram_fill_ns"] < constants["dram_latency_ns"]
    assert re.search(r"DRAM, dependent load +\d", eaves("roofs").ok().stdout)
