"""What the tests of `eaves survey` and `--time-from` share."""

from pathlib import Path

import pytest

from harness import build, run

HERE = Path(__file__).parent
SOURCE = HERE / "cases.c"


def cases(command="gcc -O2"):
    return build(SOURCE, f"{command} -fomit-frame-pointer")


def line_of(mark):
    (number,) = [number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
                 if line.endswith(f"// @{mark}")]
    return number


def restricted(how):
    """The launcher for one way to sample; see restrict.c."""
    launcher = [build(HERE / "restrict.c"), how]
    if how != "preloaded" and run(launcher).status != 0:
        pytest.skip("perf_event is denied here")
    return launcher


def roughly(seconds):
    """Wide, since a busy machine drops samples and a virtual one stretches them."""
    return pytest.approx(seconds, rel=0.5)


def total_time(rows):
    return sum(row["total_time"] for row in rows)
