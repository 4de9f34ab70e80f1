"""Time samples land on the function that spent the time."""

import sqlite3
from contextlib import closing

import pytest

from harness import program


def test_cpu_kernel_and_wait_time(eaves):
    result = eaves.record(*program("time/shares").command(), verb="run")
    result.outcome.ok()

    assert result.function("three_quarters")["total_time"] == pytest.approx(0.9, rel=0.15)
    assert result.function("one_quarter")["total_time"] == pytest.approx(0.3, rel=0.25)
    assert result.function("page_faults")["total_time"] > 0.1
    assert result.function("sleeps")["total_time"] < 0.05
    assert sum(row["wait_time"] or 0 for row in result.contexts("sleeps", "...")) > 0.25


@pytest.mark.parametrize("lives", ["children", "threads"])
def test_short_lives_and_short_rows_keep_their_time(eaves, lives):
    result = eaves.record(*program("time/short_lives").command(), lives)
    result.outcome.ok()

    assert result.function("briefly")["total_time"] == pytest.approx(0.2, rel=0.25)
    assert not result.function("at_the_end")["uncertain"]


@pytest.mark.parametrize("name", ["threads/same_code", "threads/exit_while_running"])
def test_without_a_timer_time_is_unknown_and_the_program_unchanged(eaves, name):
    result = eaves.profile(*program(name).command(), launcher=["prlimit", "--sigpending=0"])

    assert result.summary["time"] is None
    assert result.function("main")["total_time"] is None
    assert any("ulimit -i" in note for note in result.summary["notes"])


def test_probe_time_is_stored_raw_and_divided_when_read(eaves):
    file = eaves.record(*program("time/short_lives").command(), "threads").path / "rank-0.sqlite"
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE tallies SET cpu_ns = 0, probe_ns = 0, lookup_ns = 0")
        database.execute("UPDATE tallies SET cpu_ns = 3e9, probe_ns = 1e9, lookup_ns = 1e9 "
                         "WHERE id = (SELECT id FROM tallies ORDER BY instructions DESC)")
    summary = eaves.result(file.parent).summary

    assert summary["time"] + summary["overhead_time"] == pytest.approx(3)
    assert 0 < summary["overhead_time"] < 2
