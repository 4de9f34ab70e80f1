"""What --only and regions say of the work of a pool that Eaves cannot follow."""

import re

import pytest
from marked import marked, notes

from harness import program

N = 50_000_000


def flop_meanwhile(result):
    return {subject: int(flop) for subject, flop
            in re.findall(r"While (.*) ran, other threads did about (\d+) FLOP", notes(result))}


@pytest.mark.parametrize("flags, expected", [
    (["--only", "small"], {"what --only names": 2 * N}),
    ([], {"[region solve]": 6 * N}),
])
def test_the_work_meanwhile_is_told(eaves, flags, expected):
    result = eaves.profile(marked("pool.c", "gcc -O2"), flags=flags)
    assert flop_meanwhile(result) == pytest.approx(expected, rel=0.3)
    assert all(row["total_flop"] == 0 for row in result.functions("start_pool"))


def test_a_pool_that_is_followed_needs_no_note(eaves):
    result = eaves.record(*program("threads/openmp_task_callers").command(),
                          flags=["--only", "heavy"])
    assert result.summary["flop"] == 2 * 8 * 100_000
    assert flop_meanwhile(result) == {}
