"""What Eaves and EZTrace add to a call of MPI, and how their results grow with the calls."""

import re
import tempfile
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from .options import Options
from .system import BENCH, BUILD, EAVES, Command, Failure, output_of
from .table import Table

BATCHES = 300  # of 1,000 steps, at length 1
PATTERNS = ["ping-pong", "exchange", "allreduce"]
LAUNCHERS: dict[str, Command] = {
    "openmpi": ["mpirun.openmpi", "--allow-run-as-root", "--mca", "pml", "ob1",
                "--mca", "btl", "self,vader"],
    "mpich": ["mpirun.mpich", "-launcher", "fork", "-bind-to", "core"],
}
MOST_RATIO = 0.5
BUDGET_KB = 32 * 2**20 / 1e3  # for the events of a rank
# MPICH's MPI_Send to its own rank waits for the receive.
CASES = [("openmpi", 2), ("mpich", 2), ("openmpi", 1)]


class Run(NamedTuple):
    steady_ns: float  # for a call, in the median batch
    mean_ns: float
    events_kb: float


class Cost(NamedTuple):
    ratio: float  # of what Eaves adds to what EZTrace adds
    is_within_budget: bool


def measure(pattern: str, mpi: str, ranks: int, tool: str, batches: int) -> Run:
    tools: dict[str, Command] = {"native": [], "Eaves": [EAVES, "run", "--"],
                                 "EZTrace": ["eztrace", "-t", mpi]}
    with tempfile.TemporaryDirectory(prefix="eaves-bench-") as folder:
        output = output_of([*LAUNCHERS[mpi], "-n", str(ranks), *tools[tool],
                            BUILD / f"mpi-calls-{mpi}", pattern, str(batches)], cwd=Path(folder))
        size = sum(path.stat().st_size for path in Path(folder).rglob("*")
                   if path.suffix in (".events", ".evt"))
    times = re.search(r"ns per call (\S+) (\S+)", output)
    if not times or (tool != "native" and size == 0):
        raise Failure(f"{tool} gave no result for {mpi}")
    return Run(float(times[1]), float(times[2]), size / 1e3)


def compare(table: Table, pattern: str, mpi: str, ranks: int, batches: int, repeats: int) -> Cost:
    """Adds a row for each tool."""
    rounds = [{tool: measure(pattern, mpi, ranks, tool, batches)
               for tool in ("native", "Eaves", "EZTrace")} for _ in range(repeats)]
    added = {tool: median(runs[tool].steady_ns - runs["native"].steady_ns for runs in rounds)
             for tool in ("Eaves", "EZTrace")}
    for tool in added:
        table.row(f"{pattern}, {mpi}", str(ranks), tool,
                  f"{median(runs['native'].steady_ns for runs in rounds):.0f}",
                  f"{added[tool]:.0f}",
                  f"{median(runs[tool].mean_ns - runs['native'].mean_ns for runs in rounds):.0f}",
                  f"{measure(pattern, mpi, ranks, tool, batches // 100).events_kb:,.0f}",
                  f"{rounds[0][tool].events_kb:,.0f}")
    return Cost(added["Eaves"] / added["EZTrace"],
                rounds[0]["Eaves"].events_kb <= ranks * BUDGET_KB)


def main(options: Options) -> bool:
    """The goal is for each ping-pong and for the mean of all cases. Other misses are listed."""
    BUILD.mkdir(parents=True, exist_ok=True)
    for mpi in LAUNCHERS:
        output_of([f"mpicc.{mpi}", "-O2", "-g", BENCH / "programs" / "mpi_calls.c",
                   "-o", BUILD / f"mpi-calls-{mpi}"])
    batches = max(100, round(BATCHES * options.length))
    table = Table(f"Nanoseconds for each call of MPI on 8 bytes, medians of {options.repeats}: in "
                  f"the median batch of 1,000 steps, and in the mean of all {batches:,}. Events "
                  f"after {batches // 100:,} batches and after all.",
                  "pattern", "ranks", "tool", "native", "added", "in the mean", "kB, short",
                  "kB, long")
    costs = {(pattern, mpi, ranks): compare(table, pattern, mpi, ranks, batches, options.repeats)
             for pattern in PATTERNS for mpi, ranks in CASES}
    missed = [case for case, cost in costs.items() if cost.ratio > MOST_RATIO]
    for pattern, mpi, ranks in missed:
        print(f"Over half of EZTrace's cost: {pattern}, {mpi}, {ranks} ranks")
    too_large = [case for case, cost in costs.items() if not cost.is_within_budget]
    for pattern, mpi, ranks in too_large:
        print(f"Over the budget: {pattern}, {mpi}, {ranks} ranks")
    mean = geometric_mean(cost.ratio for cost in costs.values())
    print(f"In the geometric mean of all cases, Eaves adds {mean:.2f} of what EZTrace adds.")
    return (mean <= MOST_RATIO and all(pattern != "ping-pong" for pattern, _, _ in missed)
            and not too_large)
