"""How much of the hot rows' time in real programs has no explanation."""

import shutil
import tempfile
from pathlib import Path

from .options import Options
from .slow_loops import rows_of
from .system import EAVES, ROOT, Command, output_of
from .table import Table

PARTS = ("kernel", "core", "branch", "memory", "unexplained")
MOST_UNEXPLAINED = 0.25


def unexplained_share(name: str, command: Command, threads: int, table: Table) -> float:
    env = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(ROOT / "tests" / "real" / "hpccinf.txt", folder)
        result = Path(folder) / "result.eaves"
        output_of([EAVES, "run", "-o", result, "--", *command], cwd=Path(folder), env=env)
        rows = rows_of(result, "bottlenecks")
    time = sum(row["time"] for row in rows)
    shares = [sum(row[f"{part}_time"] for row in rows) / time for part in PARTS]
    table.row(name, *(f"{share:.0%}" for share in shares), rows[0]["limit"])
    return float(shares[-1])


def main(options: Options) -> bool:
    table = Table(f"Shares of the hot rows' time. The goal is at most {MOST_UNEXPLAINED:.0%} "
                  "unexplained.", "workload", *PARTS, "hottest row's limit")
    shares = [unexplained_share(each.name, each.command(each.repeats_for(options.length)),
                                each.threads, table)
              for each in options.workloads if each.group == "numerical"]
    shares.append(unexplained_share("hpcc", ["hpcc"], 1, table))
    return max(shares) <= MOST_UNEXPLAINED
