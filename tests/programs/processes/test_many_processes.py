"""The captures of processes that have ended leave memory, and no count is lost on the way."""

import os
from pathlib import Path

import pytest

from harness import program

SCRIPT = """
for i in $(seq 140); do "$0"; done
find "$TMPDIR" -name '*.journal' -type f | wc -l
readlink "$TMPDIR"/.eaves-capture-*/disk
"""


def test_captures_move_to_disk(eaves):
    for folder, is_in_memory in (("/dev/shm", True), ("/var/tmp", False)):
        if (eaves.native("stat", "-fc%T", folder).stdout.strip() == "tmpfs") != is_in_memory:
            pytest.skip("this needs /dev/shm in memory, and /var/tmp on a disk")
    memory = Path(f"/dev/shm/eaves-test-{os.getpid()}")
    memory.mkdir()
    try:
        result = eaves.record("sh", "-c", SCRIPT, *program("limits/many_contexts").command(),
                              env={"TMPDIR": memory})
    finally:
        eaves.native("rm", "-r", memory)
    journals, on_disk = result.outcome.stdout.split()
    assert int(journals) < 100
    assert not Path(on_disk).exists()
    assert result.function("leaf")["self_flop"] == 140 * 1024
    assert result.summary["complete"]
