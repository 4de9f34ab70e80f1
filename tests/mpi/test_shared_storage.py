"""Results on a network file system, and on nodes that are wiped after a job."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from harness import build, refusal, wait_until

HERE = Path(__file__).parent
ADDS = 100_000  # in adds_then_waits.c


def task(rank):
    return {"SLURM_JOB_ID": 41, "SLURM_STEP_ID": 0, "SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": 2}


def files_under(folder):
    """Leaves out the events that lie beside a rank's result."""
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*")
                  if not path.is_dir()
                  and not (path.suffix == ".events" and path.with_suffix(".sqlite").exists()))


@pytest.mark.parametrize("flags", [[], ["-o", "true.eaves"], ["-o", "true.eaves", "--force"]],
                         ids=["unnamed", "named", "replacing"])
def test_a_node_that_has_cached_an_absence_still_joins(eaves, flags):
    stale = {"LD_PRELOAD": build(HERE / "stale_cache.c", "gcc -shared -fPIC", "stale_cache.so")}
    if "--force" in flags:
        eaves("count", "-o", "true.eaves", "--", "true").ok()
    eaves("run", *flags, "--", "true", env=task(0)).ok()
    eaves("run", *flags, "--", "true", env=task(1) | stale).ok()
    assert files_under(eaves.folder) == ["true.eaves/rank-0.sqlite", "true.eaves/rank-1.sqlite"]


def test_each_program_of_a_task_gets_a_result_of_its_own(eaves):
    for rank in range(2):
        for program in ("true", "echo"):
            eaves("run", "--", program, env=task(rank)).ok()
    assert files_under(eaves.folder) == [f"{program}.eaves/rank-{rank}.sqlite"
                                         for program in ("echo", "true") for rank in range(2)]


def start_with_snapshots(eaves, rank):
    return eaves.start(eaves.binary, "count", "-o", "a.eaves", "--",
                       build(HERE / "adds_then_waits.c"),
                       env=task(rank) | {"EAVES_SNAPSHOT_SECONDS": 0.1})


def await_fresh_snapshot(path):
    """The first one that appears may have been begun earlier."""
    for _ in range(2):
        path.unlink(missing_ok=True)
        wait_until(path.exists, "there is a snapshot")


def test_a_wiped_node_leaves_its_last_snapshot(eaves):
    folder = eaves.folder / "a.eaves"
    with start_with_snapshots(eaves, 0) as killed, start_with_snapshots(eaves, 1) as survivor:
        for rank, process in enumerate((killed, survivor)):
            assert process.read_line() == "ready"
            await_fresh_snapshot(folder / f"rank-{rank}.snapshot")
        assert "still running" in refusal(eaves("report", folder))
        survivor.finish("\n").ok()
        os.killpg(killed.pid, signal.SIGKILL)
        killed.finish()
    shutil.rmtree((folder / "rank-0.pending").resolve())

    assert not list(folder.glob("rank-1.snapshot*"))
    result = eaves.result(folder)
    assert (result.summary["ranks"], result.summary["complete"]) == (2, False)
    assert result.function("add")["self_flop"] == 2 * ADDS
    assert "its last snapshot" in " ".join(result.report().split())


def test_captures_that_are_still_there_outrank_a_snapshot(eaves):
    folder = eaves.folder / "a.eaves"
    with start_with_snapshots(eaves, 0) as killed:
        await_fresh_snapshot(folder / "rank-0.snapshot")
        os.killpg(killed.pid, signal.SIGKILL)
        killed.finish()
    assert "snapshot" not in eaves.result(folder).report()
    assert files_under(folder) == ["job.pending", "rank-0.sqlite"]


def test_an_interval_that_is_no_number_is_refused(eaves):
    assert "number of seconds" in refusal(
        eaves("run", "--", "true", env={"EAVES_SNAPSHOT_SECONDS": "soon"}))
