"""What the summary says about time that is not the program's work."""

import os
import re
from pathlib import Path

from harness import build

HERE = Path(__file__).parent


def test_blocked_helpers_are_neither_waiting_nor_imbalance(eaves):
    result = eaves.record(build(HERE / "standing_by.c", "gcc -O2 -pthread"), verb="run")
    assert (result.summary["threads"], result.summary["idle_threads"]) == (4, 3)
    assert result.summary["wait_time"] < result.summary["elapsed"]
    (row,) = result.view("balance", "--of", "main")
    assert row["min_time"] == row["max_time"] > 0


def test_the_wait_for_a_child_that_outlives_the_program_is_told(eaves):
    reader, writer = os.pipe()  # the child ends when the test closes this
    with open(reader) as child_input, open(writer, "w"):
        outcome = eaves("run", "--", "sh", "-c", "exec 3<&0; cat <&3 >/dev/null 2>&1 &",
                        stdin=child_input).ok()
    told = re.search(r"In all .*?([\d.]+) s waiting for child", " ".join(outcome.stderr.split()))
    assert told and float(told[1]) >= 2, outcome.stderr
