"""How ranks are recognised and share a result. None of this needs a program that calls MPI."""

import contextlib
import os
import shlex

import pytest
from mpis import MPICH, OPEN_MPI, messages, on_both_mpis


def slurm(rank, step=0, size=2):
    return {"SLURM_JOB_ID": 41, "SLURM_STEP_ID": step, "SLURM_PROCID": rank,
            "SLURM_STEP_NUM_TASKS": size, "SLURM_NTASKS": 64}


def pmix(rank):
    return {"PMIX_NAMESPACE": "job@1", "PMIX_RANK": rank}


def pmi_under_slurm(rank):
    return slurm(rank) | {"PMI_RANK": rank, "PMI_SIZE": 2, "PMI_JOBID": "41.0"}


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())


@on_both_mpis
def test_jobs_get_a_folder_each_and_measure_no_roofs(eaves, mpi, tmp_path):
    cache = tmp_path / ".cache"
    for name in ("true.eaves", "true-2.eaves"):
        outcome = eaves.native(*mpi.mpirun(3), eaves.binary, "run", "--", "true",
                               env={"XDG_CACHE_HOME": cache}).ok()
        assert outcome.stderr.count(f"eaves report {name} --view") == 1
        assert "eaves roofs" in outcome.stderr
        assert files_in(tmp_path / name) == [f"rank-{rank}.{kind}" for rank in range(3)
                                             for kind in ("events", "sqlite")]
    assert files_in(tmp_path) == ["true-2.eaves", "true.eaves"]


def test_a_bound_rank_records_the_cores_of_its_job(eaves):
    def cores(**options):
        return eaves.record("true", **options).sql("SELECT cores FROM machine")[0][0]

    def bind():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    assert cores(preexec_fn=bind) == 1
    assert cores(preexec_fn=bind, env=slurm(0, size=1)) >= cores()


@on_both_mpis
def test_another_jobs_result_is_replaced_only_by_force(eaves, mpi, tmp_path):
    def run(ranks, *flags):
        return eaves.native(*mpi.mpirun(ranks), eaves.binary, "count", "-o", "a.eaves", *flags,
                            "--", "echo", "ran")

    run(3).ok()
    refused = run(3)
    assert refused.status != 0 and "--force" in refused.stderr and "ran" not in refused.stdout
    assert eaves.result("a.eaves").summary["ranks"] == 3
    run(2, "--force").ok()
    assert files_in(tmp_path / "a.eaves") == ["rank-0.sqlite", "rank-1.sqlite"]


@pytest.mark.parametrize("holder", ["", "an-earlier-job"])
def test_the_lock_of_a_killed_job_is_taken_over(eaves, tmp_path, holder):
    (tmp_path / "a.eaves").mkdir()
    (tmp_path / "a.eaves" / "job.lock").write_text(holder)
    eaves.native(*MPICH.mpirun(4), eaves.binary, "count", "-o", "a.eaves", "--", "true").ok()
    assert files_in(tmp_path / "a.eaves") == [f"rank-{rank}.sqlite" for rank in range(4)]


def test_ranks_with_different_programs_share_a_folder(eaves, tmp_path):
    eaves.native(*MPICH.mpirun(1), eaves.binary, "run", "--", "true", ":",
                 "-n", 1, eaves.binary, "run", "--", "echo").ok()
    (folder,) = tmp_path.iterdir()
    assert eaves.result(folder).summary["ranks"] == 2


@pytest.mark.parametrize("launcher", [slurm, pmix, pmi_under_slurm])
def test_ranks_are_recognised_and_may_come_late(eaves, launcher):
    for rank in (1, 0):
        last = eaves("count", "-o", "a.eaves", "--", "true", env=launcher(rank)).ok()
    assert "eaves report a.eaves" in last.stderr
    summary = eaves.result("a.eaves").summary
    assert (summary["ranks"], summary["complete"]) == (2, True)


def test_a_job_opens_no_browser_and_gives_the_command_that_does(eaves):
    for rank in (0, 1):
        last = eaves("run", "--open", "-o", "a.eaves", "--", "true", env=slurm(rank)).ok()
    assert "A job opens no browser" in last.stderr
    assert "eaves report a.eaves --open" in last.stderr


def test_a_batch_script_is_no_rank(eaves):
    result = eaves.record("true", env={"SLURM_JOB_ID": 41, "SLURM_PROCID": 0, "SLURM_NTASKS": 64})
    assert (result.summary["world_size"], result.summary["complete"]) == (1, True)


def test_two_jobs_at_once_do_not_mix(eaves, tmp_path):
    with contextlib.ExitStack() as stack:
        ranks = [stack.enter_context(eaves.start(eaves.binary, "run", "--", "true", step,
                                                 env=slurm(rank, step, size=3)))
                 for rank in range(3) for step in range(2)]
        for rank in ranks:
            rank.finish().ok()
    summaries = [eaves.result(folder).summary for folder in tmp_path.iterdir()]
    assert sorted((s["command"], s["ranks"], s["complete"]) for s in summaries) \
        == [(["true", "0"], 3, True), (["true", "1"], 3, True)]


def test_force_does_not_displace_a_running_job(eaves):
    arguments = ("count", "-o", "a.eaves", "--force", "--")
    with eaves.start(eaves.binary, *arguments, "sh", "-c", "echo ready; read line",
                     env=slurm(1, step=0)) as old:
        assert old.read_line() == "ready"
        refused = eaves(*arguments, "true", env=slurm(0, step=1))
        old.finish("\n").ok()
    assert refused.status == 125 and "still running" in refused.stderr
    assert eaves.result("a.eaves").summary["command"][0] == "sh"


def test_a_job_replaces_a_result_once_its_last_rank_has_ended(eaves):
    eaves("count", "-o", "a.eaves", "--", "true", "old").ok()
    old = (eaves.folder / "a.eaves" / "rank-0.sqlite").read_bytes()
    for rank in range(2):
        assert (eaves.folder / "a.eaves" / "rank-0.sqlite").read_bytes() == old
        eaves("count", "-o", "a.eaves", "--force", "--", "true", env=slurm(rank, step=0)).ok()
    assert files_in(eaves.folder / "a.eaves") == [f"rank-{rank}.sqlite" for rank in range(2)]
    assert eaves.result("a.eaves").summary["command"] == ["true"]


@on_both_mpis
def test_a_launcher_as_the_program_gives_the_command_to_type(eaves, mpi, tmp_path):
    refused = eaves("count", "-o", "a.eaves", "--", *mpi.mpirun(2), "echo", "-n", "true")
    assert refused.status == 125 and files_in(tmp_path) == []
    command = shlex.split(refused.stderr.partition("type: ")[2])
    assert command == [*mpi.mpirun(2), str(eaves.binary), "count", "-o", "a.eaves", "--",
                       "echo", "-n", "true"]


def test_each_program_of_a_launcher_gets_its_eaves(eaves):
    words = ["--map-by", "env", "-n", "1", "true", "x", ":", "-x", "date", "-n", "2", "echo"]
    refused = eaves("run", "--", OPEN_MPI.mpirun(1)[0], *words)
    ours = [str(eaves.binary), "run", "--"]
    assert shlex.split(refused.stderr.partition("type: ")[2])[1:] \
        == [*words[:4], *ours, *words[4:11], *ours, "echo"]


def test_a_job_inside_a_script_keeps_its_world_ranks(eaves):
    result = eaves.record("env", *MPICH.mpirun(2), MPICH.build("ring.c"))
    assert result.outcome.ok().stdout == "6\n"
    assert messages(result) == {(0, 1): (3, 2400), (1, 0): (3, 2400)}
    assert "between the launcher" in result.outcome.stderr.replace("\n", " ")
