"""Time samples land on the function that spent the time."""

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
