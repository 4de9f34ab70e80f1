"""How the time and memory of `eaves report` grow with ranks and contexts."""

import tempfile
from pathlib import Path
from statistics import median

from suite.options import Options
from suite.system import EAVES, output_of
from suite.table import Table

from .synthetic import make_result

SIZES = [(1, 100_000), (1024, 1000), (2048, 1000), (4096, 1000)]
REPORTS = [("summary", "text"), ("top-down", "text"), ("top-down", "json"), ("balance", "text")]


def cost_of_report(result: Path, view: str, form: str) -> list[float]:
    """Wall seconds, CPU seconds and peak MB."""
    figures = result.with_suffix(".time")
    output_of(["/usr/bin/time", "-f", "%e %U %S %M", "-o", figures,
               EAVES, "report", result, "--view", view, "--format", form, "-o", "/dev/null"])
    wall, user, system, peak_kib = map(float, figures.read_text().split())
    return [wall, user + system, peak_kib * 1024 / 1e6]


def main(options: Options) -> bool:
    table = Table(f"`eaves report` on synthetic results. Medians of {options.repeats}.",
                  "report", "ranks", "contexts", "wall s", "CPU s", "MB", "CPU µs a context")
    for ranks, contexts in SIZES:
        with tempfile.TemporaryDirectory(prefix="eaves-bench-") as folder:
            result = Path(folder) / "job.eaves"
            make_result(result, ranks, contexts)
            for view, form in REPORTS:
                runs = [cost_of_report(result, view, form) for _ in range(options.repeats)]
                wall, cpu, peak = (median(run[i] for run in runs) for i in range(3))
                table.row(f"{view}, {form}", f"{ranks:,}", f"{contexts:,}", f"{wall:.2f}",
                          f"{cpu:.2f}", f"{peak:.0f}", f"{1e6 * cpu / ranks / contexts:.1f}")
    return True
