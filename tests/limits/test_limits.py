"""Timed copies, and the account. Copies are compared with each other, so load does not matter."""

import contextlib
import json
import sqlite3
from pathlib import Path

import pytest

from harness import build
from mpi.mpis import OPEN_MPI

SOURCE = Path(__file__).parent / "kernels.c"
PARTS = ("kernel_time", "core_time", "branch_time", "memory_time", "unexplained_time")


def run(eaves, kernel, repeats=80_000, **options):
    program = build(SOURCE, "gcc -O2 -fno-tree-vectorize")
    result = eaves.record(program, kernel, repeats, **{"verb": "run"} | options)
    result.outcome.ok()
    return result


def copies(result, function):
    """The time of each variant of the function's code."""
    times = {}
    for path in result.path.glob("rank-*.sqlite"):
        with contextlib.closing(sqlite3.connect(path)) as file:
            times |= file.execute(
                "SELECT variant, sum(ns) FROM experiments JOIN functions ON functions.id = function"
                " WHERE name = ? GROUP BY variant", [function])
    return times


def chain_excess(result, function):
    times = copies(result, function)
    return times["unchanged"] / times.get("no-chains", times["unchanged"])


def test_chain_is_found_and_marked(eaves):
    result = run(eaves, "product")
    assert chain_excess(result, "product") > 2
    rows = result.view("bottlenecks")
    assert (rows[0]["function"], rows[0]["limit"]) == ("product", "dependency-chain")
    assert [each["text"].split()[0] for each in rows[0]["chain"]] == ["mulsd"] * 3
    (line,) = [row for row in result.view("lines", "--of", "product") if row["on_chain"]]
    assert "@chain" in line["source"]
    for row in rows:
        assert sum(row[part] for part in PARTS) == pytest.approx(row["time"])

    for text in result.outcome.stderr, result.report("--view", "analytics", "--of", "product"):
        assert "dependency-chain  CCCCC" in text
    assert result.view("roofline")[0]["percent_of_attainable"] < 50
    same = eaves("compare", result.path, result.path, "--view=bottlenecks", "--format=json").ok()
    assert ("dependency-chain", None) in [(row["limit"], row["level"])
                                          for row in json.loads(same.stdout)["rows"]]


def test_chain_through_memory_is_kept_only_where_it_exists(eaves):
    assert chain_excess(run(eaves, "recurrence", 40_000), "shifted") > 2
    assert chain_excess(run(eaves, "apart", 200_000), "shifted") == 1


def test_chain_through_addresses_is_kept(eaves):
    assert chain_excess(run(eaves, "chase", 40_000), "chase") > 2


def test_short_loops_are_timed_at_their_trip_count(eaves):
    assert chain_excess(run(eaves, "short_sums", 40_000), "short_sums") < 2


@pytest.mark.parametrize("kernel, has_gain", [("quotients", True), ("reciprocals", False)])
def test_only_a_repeated_divisor_promises_a_gain(eaves, kernel, has_gain):
    result = run(eaves, kernel, 100_000)
    assert result.view("bottlenecks")[0]["limit"] == "divider"
    (row,) = [row for row in result.view("advice") if row["rule"] == "division"]
    assert (row["possible_gain"] is not None) == has_gain


@pytest.mark.parametrize("kernel, has_chain", [("merge", True), ("count_odd", False)])
def test_selects_wait_for_their_condition(eaves, kernel, has_chain):
    """A load, a comparison, a select and a sum take at least 7 cycles, and a branch about 2."""
    times = copies(run(eaves, kernel, 150_000), kernel)
    assert (times["no-branches"] > 2 * times["unchanged"]) == has_chain


def test_code_without_a_copy_is_unexplained(eaves):
    row = run(eaves, "extended").view("bottlenecks")[0]
    assert (row["limit"], row["core_time"], row["attainable_gflops"]) == ("unknown", 0, None)


def test_copy_makes_no_system_call(eaves):
    result = run(eaves, "writes", 5000)
    assert result.outcome.stdout == "." * 20 * 5000
    assert "unchanged" in copies(result, "writes")


def test_count_makes_no_experiments(eaves):
    result = run(eaves, "product", 20_000, verb="count")
    assert copies(result, "product") == {}
    assert "No loop was timed as a copy" in result.report("--view", "bottlenecks")


def test_one_rank_makes_the_experiments_of_a_job(eaves):
    result = run(eaves, "product", launcher=OPEN_MPI.mpirun(2))
    assert result.view("bottlenecks")[0]["limit"] == "dependency-chain"
    counts = []
    for path in result.path.glob("rank-*.sqlite"):
        with contextlib.closing(sqlite3.connect(path)) as file:
            counts.append(file.execute("SELECT count(*) > 0 FROM experiments").fetchone()[0])
    assert sorted(counts) == [0, 1]
