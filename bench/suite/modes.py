"""The ways to run a workload, and what one run costs."""

import json
import os
import re
import resource
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .system import BUILD, EAVES, Command, Failure, output_of
from .workloads import Workload

RESULT = "result.eaves"


@dataclass(frozen=True)
class Mode:
    name: str
    prefix: Command
    ours: bool = True  # must leave the program's result as it is, and must not fail
    slow: bool = False  # runs once, and shortened


def eaves(name: str, *arguments: str) -> Mode:
    return Mode(name, [EAVES, *arguments, "-o", RESULT, "--"])


def valgrind(tool: str, *options: str) -> Mode:
    return Mode(tool, ["valgrind", "-q", "--trace-children=yes", f"--tool={tool}", *options],
                ours=False, slow=True)


NATIVE = Mode("native", [])
MODES = {mode.name: mode for mode in [
    eaves("run", "run"),
    # Another build keeps its own roofs, or two versions would replace each other's at every run.
    Mode("before", ["env", f"XDG_CACHE_HOME={BUILD / 'before'}",
                    Path(os.environ.get("EAVES_BEFORE", EAVES)).resolve(), "run", "-o", RESULT,
                    "--"]),
    eaves("count", "count"),
    eaves("untraced", "run", "--access=off"),
    Mode("no-dependences", ["env", "EAVES_DEPENDENCES=0", *eaves("", "run").prefix]),
    eaves("access", "run", "--access"),
    replace(eaves("exact", "run", "--access=exact"), slow=True),
    eaves("survey", "survey"),
    valgrind("callgrind"),
    valgrind("cachegrind", "--cache-sim=yes"),
]}


@dataclass(frozen=True)
class Run:
    wall: float  # seconds, of the whole process
    cpu: float  # seconds, its children's included
    peak_mb: float  # resident, in the largest of its processes
    result_kb: float
    stdout: str
    rows: list[dict[str, Any]]  # of the bottom-up view, if they were asked for


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(workload: Workload, mode: Mode, repeats: int, rows: bool = False) -> Run:
    # A child of ours would start with this interpreter's peak memory as its own; one of time's not.
    command: Command = ["/usr/bin/time", "-f", "%M", "-o", "peak", *mode.prefix,
                        *workload.command(repeats)]
    env = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(workload.threads))
    with tempfile.TemporaryDirectory(prefix="eaves-bench-") as name:
        folder = Path(name)
        cpu, wall = children_cpu_seconds(), time.perf_counter()
        stdout = output_of(command, cwd=folder, env=env)
        wall, cpu = time.perf_counter() - wall, children_cpu_seconds() - cpu
        report: Command = [EAVES, "report", folder / RESULT, "--view=bottom-up", "--format=json"]
        return Run(wall, cpu, int((folder / "peak").read_text()) * 1024 / 1e6,
                   sum(file.stat().st_size for file in (folder / RESULT).rglob("*")) / 1e3,
                   stdout, json.loads(output_of(report))["rows"] if rows else [])


def check_unchanged(native: Run, other: Run) -> None:
    expected, found = (re.findall(r"^result .*", run.stdout, re.M) for run in (native, other))
    if found != expected:
        raise Failure(f"the program printed {found}, but natively {expected}")


def side_by_side(workload: Workload, modes: list[Mode], length: float, times: int,
                 rows: bool = False) -> dict[str, list[Run]]:
    """Runs natively and in each mode `times` times, each time with another going first."""
    measure(workload, NATIVE, 1)  # fills the page cache
    order = [NATIVE, *modes]
    runs: dict[str, list[Run]] = {mode.name: [] for mode in order}
    for _ in range(times):
        for mode in order:
            runs[mode.name].append(measure(workload, mode, workload.repeats_for(length),
                                           rows and mode is not NATIVE))
        order.append(order.pop(0))
        for mode in modes:
            if mode.ours:
                check_unchanged(runs[NATIVE.name][-1], runs[mode.name][-1])
    return runs
