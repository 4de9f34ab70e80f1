"""Grades the limits and the gains that Eaves gives for slow loops, against their fixed twins.

The model was developed on those in fitted/, so only those in held_out/ say how well it predicts.
"""

import json
import re
import shlex
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from .options import Options
from .system import BENCH, BUILD, EAVES, Failure, output_of
from .table import Table

COMPILERS = {".c": "gcc", ".cpp": "g++", ".F90": "gfortran"}
GROUPS = ("fitted", "held_out")
SOURCES = [path for group in GROUPS for path in sorted((BENCH / "slow_loops" / group).glob("*.*"))]


@dataclass(frozen=True)
class Grade:
    has_right_limit: bool
    promised: float
    measured: float

    @property
    def error(self) -> float:
        return max(self.promised / self.measured, self.measured / self.promised)


def build(source: Path, twin: str, flags: str) -> Path:
    program = BUILD / "slow_loops" / f"{source.stem}-{twin}"
    if not program.exists() or source.stat().st_mtime > program.stat().st_mtime:
        program.parent.mkdir(parents=True, exist_ok=True)
        output_of([COMPILERS[source.suffix], "-g", *shlex.split(flags), source, "-o", program,
                   "-lm"], cwd=program.parent)
    return program


def speed_up(slow: Path, fixed: Path, repeats: int) -> float:
    """Of the fastest runs, which other work on the machine has disturbed least."""
    seconds: dict[Path, list[float]] = {slow: [], fixed: []}
    outputs = set()
    for program in [slow, fixed] * repeats:
        start = time.monotonic()
        outputs.add(output_of([program]))
        seconds[program].append(time.monotonic() - start)
    if len(outputs) != 1:
        raise Failure(f"{slow.name} and its twin print different results")
    return min(seconds[slow]) / min(seconds[fixed])


def rows_of(result: Path, view: str) -> list[dict[str, Any]]:
    report = json.loads(output_of([EAVES, "report", result, "--view", view, "--format=json"]))
    return list(report["rows"])


def grade(source: Path, repeats: int, table: Table) -> Grade:
    header = dict(re.findall(r"^(?://|!) (\w+): (.+)$", source.read_text(), re.MULTILINE))
    flags = header.get("slow", "-O3 -march=native")
    slow = build(source, "slow", flags)
    fixed = build(source, "fixed", header.get("fixed", flags) + " -DFIXED")
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "slow.eaves"
        output_of([EAVES, "run", "-o", result, "--", slow])
        limit = rows_of(result, "bottlenecks")[0]["limit"]
        advice = rows_of(result, "advice")
    # The twin follows one rule wherever that applies, and the whole programs are compared.
    percent = sum(row["possible_gain_percent"] or 0 for row in advice
                  if row["rule"] == header["rule"])
    outcome = Grade(limit == header["limit"], 100 / max(100 - percent, 1),
                    speed_up(slow, fixed, repeats))
    table.row(source.name, header["limit"], "same" if outcome.has_right_limit else limit,
              header["rule"], f"{outcome.promised:.2f}", f"{outcome.measured:.2f}",
              advice[0]["rule"] if advice else "")
    return outcome


def meets_goals(grades: list[Grade]) -> bool:
    right = sum(each.has_right_limit for each in grades)
    error = median(each.error for each in grades)
    near = sum(each.error <= 2 for each in grades)
    empty = sum(each.promised >= 1.5 and each.measured < 1.1 for each in grades)
    print(f"\nOf {len(grades)}, {right} have the right limit (goal: 90%). The promise is off by "
          f"{error:.2f}x in the median (goal: 1.3x), and by at most 2x for {near} (goal: 90%). "
          f"{empty} promise 1.5x and give under 1.1x (goal: none).")
    return min(right, near) >= 0.9 * len(grades) and error <= 1.3 and empty == 0


def main(options: Options) -> bool:
    met = True
    for group in GROUPS:
        sources = [source for source in SOURCES if source.parent.name == group
                   and {group, source.stem} & set(options.loops or GROUPS)]
        if not sources:
            continue
        table = Table(f"Slow loops in {group}/: speed-ups of whole programs, the fastest of "
                      f"{options.repeats} runs.", "program", "limit".rjust(16), "found".rjust(16),
                      "rule".rjust(16), "promised", "measured", "first advice".rjust(16))
        met &= meets_goals([grade(source, options.repeats, table) for source in sources])
    return met
