"""The waits for locks that are taken too often to follow, against the program's own clock."""

import json
import re
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from .options import Options
from .system import BENCH, BUILD, EAVES, Command, output_of
from .table import Table

STEPS = 2_000_000  # at length 1
RUNTIMES = {"libgomp": "gcc", "libomp": "clang"}
PATTERNS = ["critical", "lock", "barriers"]
TOLERANCE = 0.1


class Run(NamedTuple):
    seconds: float
    getting: float  # the seconds that all threads spent in getting the lock


class Comparison(NamedTuple):
    slowdown: float
    waited: float
    found: float  # as a share of `waited`
    with_cause: float  # the share of what was found that has `inside` as its cause


def run(command: Command, threads: int, folder: Path) -> Run:
    output = output_of(command, cwd=folder, env={"OMP_NUM_THREADS": str(threads)})
    return Run(*map(float, re.findall(r"\d+\.\d+", output)))


def compare(program: Command) -> Comparison:
    """One thread alone shows what the clock and a free lock take, which is no waiting."""
    with tempfile.TemporaryDirectory(prefix="eaves-bench-") as name:
        folder = Path(name)
        native = run(program, 2, folder)
        alone = run([EAVES, "run", "-o", "alone.eaves", "--", *program], 1, folder)
        both = run([EAVES, "run", "-o", "both.eaves", "--", *program], 2, folder)
        report = output_of([EAVES, "report", "both.eaves", "--view", "waits", "--format", "json"],
                           cwd=folder)
    rows = [row for row in json.loads(report)["rows"] if row["pattern"] == "lock"]
    waited, found = both.getting - alone.getting, sum(row["time"] for row in rows)
    return Comparison(both.seconds / native.seconds, waited, found / waited,
                      sum(row["time"] for row in rows if row["cause"] == "inside") / found)


def main(options: Options) -> bool:
    BUILD.mkdir(parents=True, exist_ok=True)
    table = Table(f"Two threads at one lock, medians of {options.repeats}: the run time against a "
                  f"native run, the seconds of waiting by the program's clock, what Eaves found "
                  f"of that, and the share of this that has the right cause.",
                  "runtime", "pattern", "slowdown", "waited", "found", "least", "most", "cause")
    succeeded = True
    for runtime, compiler in RUNTIMES.items():
        program = BUILD / f"locks-{runtime}"
        output_of([compiler, "-O2", "-g", "-fopenmp", BENCH / "programs" / "locks.c",
                   "-o", program])
        for pattern in PATTERNS:
            runs = [compare([program, pattern, str(round(STEPS * options.length))])
                    for _ in range(options.repeats)]
            usual = Comparison(*(median(column) for column in zip(*runs)))
            shares = [each.found for each in runs]
            table.row(runtime, pattern, f"{usual.slowdown:.2f}", f"{usual.waited:.2f}",
                      *(f"{share:.0%}" for share in (usual.found, min(shares), max(shares),
                                                     usual.with_cause)))
            succeeded &= abs(usual.found - 1) <= TOLERANCE and usual.with_cause > 0.5
    return succeeded
