"""The program that these tests analyse, and results made from it."""

import shutil
from pathlib import Path

from harness import build

WORK = 1_000_000


def kernels(work=WORK, flags=""):
    return build(Path(__file__).with_name("kernels.c"), f"gcc -O1 -DWORK={work} {flags}")


def as_job(result, ranks):
    """Makes a result into that of a job in which every rank did the same."""
    result.sql(f"UPDATE run SET world_size = {ranks}, job = 'test', host = 'node0'")
    for rank in range(1, ranks):
        shutil.copy(result.path / "rank-0.sqlite", result.path / f"rank-{rank}.sqlite")
        result.sql(f"UPDATE run SET rank = {rank}, host = 'node{rank // 2}'", rank=rank)
