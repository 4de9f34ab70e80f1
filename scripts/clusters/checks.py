"""What is checked. Each check works in a folder of its own, and returns what it saw."""

import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from .cluster import Cluster
from .commands import expect, shell, wait_until
from .mpis import LAUNCHERS, MPIS
from .old_root import check_tutorial

# What each rank of tests/real/exchange.c does.
RING_MESSAGES, RING_BYTES = 6, 3 * 800 + 3 * 400
LATE_BYTES = 8
REDUCED_BYTES = 80


def job_command(cluster: Cluster, mpi: str, launcher: str, ranks: int) -> str:
    if launcher.startswith("srun"):
        cluster.need_slurm()
    return (f'ranks={ranks} ssh="{cluster.remote_shell}"; {MPIS[mpi].variables} '
            f'{LAUNCHERS[launcher]} "{cluster.eaves}" run')


def hosts_of(result: Path) -> list[str]:
    hosts = []
    for path in sorted(result.glob("rank-*.sqlite")):
        with closing(sqlite3.connect(path)) as database:
            hosts.append(database.execute("SELECT host FROM run").fetchone()[0])
    return hosts


def check_bytes(cluster: Cluster, result: Path, ranks: int) -> int:
    """Returns the bytes of all messages."""
    expected = {(rank, (rank + 1) % ranks): [RING_MESSAGES, RING_BYTES] for rank in range(ranks)}
    for pair in ((0, ranks - 1), (ranks - 1, 0)):
        messages, size = expected.get(pair, (0, 0))
        expected[pair] = [messages + 1, size + LATE_BYTES]
    rows = cluster.view(result, "messages")
    for keys in (("messages", "bytes"), ("messages_received", "bytes_received")):
        found = {(row["sender"], row["receiver"]): [row[key] for key in keys] for row in rows}
        expect(found == expected, f"{keys} are {found}, not {expected}")
    reduced = [row["bytes"] for row in cluster.view(result, "collectives")
               if row["name"] == "MPI_Allreduce"]
    expect(reduced == [REDUCED_BYTES] * ranks, f"MPI_Allreduce has the bytes {reduced}")
    return sum(size for _, size in expected.values())


def check_waits(cluster: Cluster, result: Path, output: str) -> str:
    """The program has timed each planted wait on the clock of the rank that waited."""
    planted = re.findall(r"rank (\d+) waited ([\d.]+) s in (\w+) for rank (\d+)", output)
    expect(len(planted) == 3, f"the program did not tell of its three waits:\n{output}")
    rows = cluster.view(result, "waits")
    errors = []
    for rank, seconds, function, cause in planted:
        pattern = "collective" if function == "meet" else "late-sender"
        found = sum(row["time"] for row in rows if function in row["path"]
                    and (row["pattern"], row["rank"], row["cause_rank"], row["cause"])
                    == (pattern, int(rank), int(cause), "be_late"))
        errors.append(abs(found / float(seconds) - 1))
        expect(errors[-1] <= 0.1, f"rank {rank} waited {seconds} s in {function}, not {found} s")
    return f"waits within {max(errors):.1%}"


def check_result(cluster: Cluster, result: Path, ranks: int, output: str) -> str:
    (summary,) = cluster.view(result, "summary")
    expect((summary["ranks"], summary["complete"]) == (ranks, True), f"it is incomplete:\n{output}")
    expect(output.count("Instructions") == 1, f"there is not one summary:\n{output}")
    hosts = hosts_of(result)
    expect(hosts == ["node1"] * (ranks // 2) + ["node2"] * (ranks // 2), f"it ran on {hosts}")
    left = [path.name for path in result.parent.glob(".eaves-*")]
    left += [path.name for path in result.glob("*.pending")]
    expect(not left, f"it left {left}")
    return (f"{check_bytes(cluster, result, ranks):,} bytes sent and received; "
            + check_waits(cluster, result, output))


def check_job(mpi: str, launcher: str, ranks: int, cluster: Cluster, folder: Path) -> str:
    MPIS[mpi].build(folder)
    output = shell(f"{job_command(cluster, mpi, launcher, ranks)} -- ./exchange", folder)
    return check_result(cluster, folder / "exchange.eaves", ranks, output)


def check_two_jobs(mpi: str, launcher: str, cluster: Cluster, folder: Path) -> str:
    """In each job another rank is late, so that the ranks of the two jobs arrive in turns."""
    start = job_command(cluster, mpi, launcher, 2).removesuffix(f'"{cluster.eaves}" run')
    (folder / "rank").write_text(
        f'[ $(hostname) != $1 ] || sleep 2; exec "{cluster.eaves}" run -- true $1')
    shell(f"({start} sh ./rank node1) & ({start} sh ./rank node2); wait $!", folder)
    jobs = sorted([cluster.view(result, "summary", "--ranks", rank)[0]["command"][1]
                   for rank in "01"] for result in folder.glob("*.eaves"))
    expect(jobs == [["node1"] * 2, ["node2"] * 2], f"the results have the ranks of {jobs}")
    return "two results, each with its own ranks"


def submit(cluster: Cluster, folder: Path, script: str, *options: str) -> str:
    cluster.need_slurm()
    MPIS["mpich5"].build(folder)
    (folder / "job.sh").write_text(f"#!/bin/bash\nexport {MPIS['mpich5'].variables}\n{script}\n")
    return shell('sbatch --parsable --nodes=2 --output=output "$@" job.sh', folder,
                 *options).strip()


def output_of(cluster: Cluster, folder: Path, job: str) -> str:
    wait_until(lambda: job not in shell("squeue --noheader --format=%i", folder).split(),
               "the job has ended")
    wait_until(cluster.is_idle, "the nodes are wiped")
    return (folder / "output").read_text()


def check_sbatch(cluster: Cluster, folder: Path) -> str:
    """The allocation has more tasks than the step, and Hydra starts its proxies through Slurm."""
    job = submit(cluster, folder, f"""eaves count -o serial.eaves -- true 2>/dev/null
        "{MPIS["mpich5"].prefix}/bin/mpiexec" -ppn 1 -n 2 eaves run -o job.eaves -- ./exchange""",
                 "--ntasks=6")
    output = output_of(cluster, folder, job)
    (serial,) = cluster.view(folder / "serial.eaves", "summary")
    expect((serial["world_size"], serial["complete"]) == (1, True), "the script counted as a rank")
    return check_result(cluster, folder / "job.eaves", 2, output)


def check_cut_short(cluster: Cluster, result: Path) -> int:
    (summary,) = cluster.view(result, "summary")
    expect((summary["ranks"], summary["complete"]) == (2, False), f"the summary is {summary}")
    return check_bytes(cluster, result, 2)


STAYING = "srun --mpi=pmi2 eaves run -o job.eaves -- ./exchange stay"


def check_time_limit(cluster: Cluster, folder: Path) -> str:
    output = output_of(cluster, folder, submit(cluster, folder, STAYING, "--time=1"))
    expect("DUE TO TIME LIMIT" in output, f"the job did not hit its limit:\n{output}")
    size = check_cut_short(cluster, folder / "job.eaves")
    stored = len(list(folder.glob("job.eaves/*.sqlite")))
    return f"{size:,} bytes sent and received; {stored} of 2 ranks stored, the rest as snapshots"


def check_killed(cluster: Cluster, folder: Path) -> str:
    job = submit(cluster, folder, f"EAVES_SNAPSHOT_SECONDS=2 {STAYING}")
    output = folder / "output"
    wait_until(lambda: output.exists() and "staying" in output.read_text(), "all is exchanged")
    snapshots = [folder / f"job.eaves/rank-{rank}.snapshot" for rank in range(2)]
    for _ in range(2):  # the first may have been begun earlier
        for snapshot in snapshots:
            snapshot.unlink(missing_ok=True)
        wait_until(lambda: all(map(Path.exists, snapshots)), "there are snapshots")
    shell(f"scancel --signal=KILL {job}.0", folder)
    output_of(cluster, folder, job)
    expect(not list(folder.glob("job.eaves/*.sqlite")), "a rank was stored in spite of SIGKILL")
    return f"{check_cut_short(cluster, folder / 'job.eaves'):,} bytes, from snapshots"


def check_pty(cluster: Cluster, folder: Path) -> str:
    cluster.need_slurm()
    (folder / "typed").write_text("""[ $SLURM_PROCID = 0 ] || exit 0  # only task 0 has the terminal
        eaves count -o serial.eaves -- true
        srun --overlap eaves count -o step.eaves -- true""")
    shell("script -qec \"srun --nodes=2 --ntasks=4 --pty bash -i -c '. ./typed; exit'\" /dev/null",
          folder)
    for name, ranks in (("serial", 1), ("step", 4)):
        (summary,) = cluster.view(folder / f"{name}.eaves", "summary")
        expect((summary["ranks"], summary["complete"]) == (ranks, True), f"{name} is {summary}")
    return "a typed command is no rank, and a step from there has four"


CHECKS: dict[str, Callable[[Cluster, Path], str]] = {
    "tutorial": check_tutorial,
    "openmpi5": partial(check_job, "openmpi5", "mpirun", 4),
    "openmpi5-prterun": partial(check_job, "openmpi5", "prterun", 2),
    "openmpi5-srun": partial(check_job, "openmpi5", "srun-pmix", 2),
    "mpich5": partial(check_job, "mpich5", "hydra", 2),
    "mpich5-abi": partial(check_job, "mpich5-abi", "hydra", 4),
    "mpich5-pmi-port": partial(check_job, "mpich5", "pmi-port", 2),
    "mpich5-srun": partial(check_job, "mpich5", "srun-pmi2", 2),
    "intel": partial(check_job, "intel", "intel", 2),
    "intel-abi": partial(check_job, "intel-abi", "intel", 2),
    "two-jobs-intel": partial(check_two_jobs, "intel", "intel"),
    "two-jobs-hydra": partial(check_two_jobs, "mpich5", "hydra"),
    "two-jobs-prterun": partial(check_two_jobs, "openmpi5", "prterun"),
    "sbatch": check_sbatch,
    "srun-pty": check_pty,
    "killed": check_killed,
    "time-limit": check_time_limit,
}
