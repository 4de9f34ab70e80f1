"""Jobs never mix, and MPI's own word on a rank outranks a launcher's variables."""

import pytest
from mpis import MPICH, OPEN_MPI, messages, on_both_mpis

STEP = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_PROCID": 0, "SLURM_STEP_NUM_TASKS": 4,
        "SLURM_NTASKS": 4}
RING = {(0, 1): (3, 2400), (1, 0): (3, 2400)}


def pmi(rank):
    return {"PMI_RANK": rank, "PMI_SIZE": 2}


LAUNCHERS = {
    "flux": lambda job, rank: pmi(rank) | {
        "FLUX_JOB_ID": job, "FLUX_TASK_RANK": rank, "FLUX_JOB_SIZE": 2},
    "flux in slurm": lambda job, rank: STEP | {
        "FLUX_JOB_ID": job, "FLUX_TASK_RANK": rank, "FLUX_JOB_SIZE": 2},
    "intel": lambda job, rank: pmi(rank) | {"I_MPI_HYDRA_UUID": job, "MPI_LOCALNRANKS": 1},
    "pals": lambda job, rank: {"PALS_APID": job, "PALS_RANKID": rank},
    "prterun in slurm": lambda job, rank: STEP | {
        "PRTE_LAUNCHED": 1, "PMIX_NAMESPACE": job, "PMIX_RANK": rank},
    "by hand": lambda job, rank: {"EAVES_JOB": job, "EAVES_RANK": rank},
}


def run_interleaved(eaves, launcher):
    return [eaves("run", "--", "true", job, env=launcher(job, rank)).ok()
            for job, rank in (("a", 0), ("b", 0), ("b", 1), ("a", 1))]


def commands_by_result(eaves):
    return sorted([eaves.result(folder).view("summary", "--ranks", path.stem[5:])[0]["command"][1]
                   for path in folder.glob("*.sqlite")] for folder in eaves.folder.glob("*.eaves"))


@pytest.mark.parametrize("name", LAUNCHERS)
def test_two_jobs_of_one_size_keep_their_ranks(eaves, name):
    run_interleaved(eaves, LAUNCHERS[name])
    assert commands_by_result(eaves) == [["a", "a"], ["b", "b"]]
    summary = eaves.result("true.eaves").summary
    assert (summary["world_size"], summary["complete"]) == (2, True)


def test_ranks_of_nameless_jobs_are_not_merged(eaves):
    outcomes = run_interleaved(eaves, lambda job, rank: pmi(rank))
    assert commands_by_result(eaves) == [["a"], ["a"], ["b"], ["b"]]
    assert all("name it with -o" in " ".join(outcome.stderr.split()) for outcome in outcomes)


def test_a_named_result_joins_the_ranks_of_a_nameless_job(eaves):
    for rank in range(2):
        eaves("count", "-o", "a.eaves", "--", "true", env=pmi(rank)).ok()
    assert eaves.result("a.eaves").summary["ranks"] == 2


def test_a_command_in_the_shell_of_srun_pty_is_no_rank(eaves):
    result = eaves.record("true", env=STEP | {"SLURM_PTY_PORT": 39900})
    assert "Instructions" in result.outcome.stderr
    assert (result.summary["world_size"], result.summary["complete"]) == (1, True)


def test_a_step_that_is_started_from_that_shell_has_ranks(eaves):
    result = eaves.record("true", env=STEP | {"SLURM_PTY_PORT": 39900},
                          launcher=["sh", "-c", 'SLURM_TASK_PID=$$ exec "$@"', "sh"])
    assert result.summary["world_size"] == 4
    assert "once the job has ended" in result.outcome.stderr


def test_hydra_with_a_pmi_port_gets_its_size_from_mpi(eaves):
    result = eaves.record(MPICH.build("ring.c"), launcher=[*MPICH.mpirun(2), "-pmi-port"])
    assert result.outcome.ok().stderr.count("Instructions") == 1
    assert sorted(path.name for path in result.path.iterdir()) == ["rank-0.sqlite", "rank-1.sqlite"]
    assert messages(result) == RING


def test_ranks_are_numbered_as_mpi_numbers_them(eaves):
    swapped = ["sh", "-c", 'EAVES_RANK=$((1 - PMI_RANK)) exec "$@"', "sh"]
    result = eaves.record(MPICH.build("ring.c"), launcher=[*MPICH.mpirun(2), *swapped])
    assert result.summary["complete"] and messages(result) == RING
    # Only rank 0 prints.
    assert [any(row["path"][-2:] == ["main", "printf"]
                for row in result.view("top-down", "--ranks", rank))
            for rank in ("0", "1")] == [True, False]


def test_the_launcher_of_another_mpi_is_pointed_out(eaves):
    result = eaves.record(MPICH.build("ring.c"), launcher=[*OPEN_MPI.mpirun(2), "env", "-u",
                                                           "PMIX_RANK", "UCX_TLS=self,sm"])
    assert result.outcome.ok().stdout == "3\n3\n"
    assert "MPI_COMM_WORLD had 1 rank," in " ".join(result.outcome.stderr.split())


def test_an_unknown_launcher_is_pointed_out(eaves):
    script = f'exec env -u PMI_RANK {eaves.binary} count -- env PMI_RANK=$PMI_RANK "$0"'
    said = eaves.native(*MPICH.mpirun(2), "sh", "-c", script, MPICH.build("ring.c")).ok().stderr
    assert "only rank 0 of 2" in said and "only rank 1 of 2" in said


@on_both_mpis
def test_one_rank_of_several_prints_its_summary(eaves, mpi):
    ring = mpi.build("ring.c")
    said = eaves.native(*mpi.mpirun(1), ring, ":", "-n", 1, eaves.binary, "run", "--", ring).ok()
    assert "eaves report ring.eaves" in said.stderr and "Instructions" in said.stderr
    assert sorted(path.name for path in eaves.folder.rglob("*")) == [
        "rank-1.events", "rank-1.sqlite", "ring.eaves"]


def test_flux_run_as_the_program_gives_the_command_to_type(eaves):
    (eaves.folder / "flux").symlink_to("/bin/true")
    refused = eaves("run", "--", "./flux", "run", "-n", "2", "true")
    assert refused.stderr.endswith(f"./flux run -n 2 {eaves.binary} run -- true\n")
