"""The program that these tests analyse, and results made from it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from harness import build

WORK = 1_000_000


def kernels(work=WORK, flags=""):
    return build(Path(__file__).with_name("kernels.c"), f"gcc -O1 -DWORK={work} {flags}")


def execute(file, sql):
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(sql).fetchall()


def as_job(result, ranks):
    """Makes a result into that of a job in which every rank did the same."""
    first = result.path / "rank-0.sqlite"
    execute(first, f"UPDATE run SET world_size = {ranks}, job = 'test'")
    for rank in range(1, ranks):
        copy = shutil.copy(first, result.path / f"rank-{rank}.sqlite")
        execute(copy, f"UPDATE run SET rank = {rank}, host = 'node{rank // 2}'")
    execute(first, "UPDATE run SET host = 'node0'")


def refusal(outcome, status=125):
    """The one line with which Eaves gave up."""
    assert (outcome.status, outcome.stdout) == (status, ""), str(outcome)
    (line,) = outcome.stderr.splitlines()
    assert line.startswith("eaves: ")
    return line
