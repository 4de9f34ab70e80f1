"""What Eaves and EZTrace add to a call of MPI, and how their results grow with the calls."""

import re
import tempfile
from pathlib import Path
from statistics import median

from .options import Options
from .system import BENCH, BUILD, EAVES, Command, Failure, output_of
from .table import Table

BATCHES = 3000  # of 100 round trips, at length 1
LAUNCHERS: dict[str, Command] = {
    "openmpi": ["mpirun.openmpi", "--allow-run-as-root", "--mca", "pml", "ob1",
                "--mca", "btl", "self,vader"],
    "mpich": ["mpirun.mpich", "-launcher", "fork", "-bind-to", "core"],
}
BUDGET_KB = 32 * 2**20 / 1e3  # for the events of a rank
# MPICH's MPI_Send to its own rank waits for the receive.
CASES = [("openmpi", 2), ("mpich", 2), ("openmpi", 1)]


def measure(mpi: str, ranks: int, tool: str, batches: int) -> tuple[float, float]:
    """Returns the nanoseconds of a call, and the kilobytes of events that the tool left."""
    tools: dict[str, Command] = {"native": [], "Eaves": [EAVES, "run", "--"],
                                 "EZTrace": ["eztrace", "-t", mpi]}
    with tempfile.TemporaryDirectory(prefix="eaves-bench-") as folder:
        output = output_of([*LAUNCHERS[mpi], "-n", str(ranks), *tools[tool],
                            BUILD / f"ping-pong-{mpi}", str(batches)], cwd=Path(folder))
        size = sum(path.stat().st_size for path in Path(folder).rglob("*")
                   if path.suffix in (".events", ".evt"))
    time = re.search(r"ns per call (\S+)", output)
    if not time or (tool != "native" and size == 0):
        raise Failure(f"{tool} gave no result for {mpi}")
    return float(time[1]), size / 1e3


def main(options: Options) -> bool:
    BUILD.mkdir(parents=True, exist_ok=True)
    for mpi in LAUNCHERS:
        output_of([f"mpicc.{mpi}", "-O2", "-g", BENCH / "programs" / "ping_pong.c",
                   "-o", BUILD / f"ping-pong-{mpi}"])
    batches = max(10, round(BATCHES * options.length))
    table = Table(f"A ping-pong of 8 bytes: nanoseconds for each call of MPI, medians of "
                  f"{options.repeats}. Events after {batches:,} and {batches * 100:,} trips.",
                  "MPI", "ranks", "tool", "native", "added", "kB, short", "kB, long")
    succeeded = True
    for mpi, ranks in CASES:
        rounds = [{tool: measure(mpi, ranks, tool, batches)
                   for tool in ("native", "Eaves", "EZTrace")} for _ in range(options.repeats)]
        added = {tool: median(runs[tool][0] - runs["native"][0] for runs in rounds)
                 for tool in ("Eaves", "EZTrace")}
        for tool in added:
            table.row(mpi, str(ranks), tool, f"{median(runs['native'][0] for runs in rounds):.0f}",
                      f"{added[tool]:.0f}",
                      f"{measure(mpi, ranks, tool, max(batches // 100, 1))[1]:,.0f}",
                      f"{rounds[0][tool][1]:,.0f}")
        succeeded &= added["Eaves"] <= added["EZTrace"] / 2
        succeeded &= rounds[0]["Eaves"][1] <= ranks * BUDGET_KB
    return succeeded
