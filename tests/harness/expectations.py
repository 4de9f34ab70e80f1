"""Checks a result against the `expect` lines of a program's header."""

import math
import re
from collections.abc import Callable
from pathlib import Path

from .result import Result
from .spec import Spec
from .sums import Row, sum_of

REPORTED = re.compile(r"^(\w+)=(\d+)$", re.MULTILINE)  # what REPORT() prints

Evaluate = Callable[[str], int]


def check_expectations(spec: Spec, result: Result) -> None:
    reported = {name: int(value) for name, value in REPORTED.findall(result.outcome.stderr)}

    def evaluate(arithmetic: str) -> int:
        return eval(arithmetic, {"__builtins__": {}}, spec.names | reported)

    failures = []
    for selector, values in spec.expectations:
        rows = _select(selector, result, spec)
        if values == "absent":
            if rows:
                failures.append(f"{selector}: should be absent")
            continue
        wanted = {key: _bounds(value, evaluate)
                  for key, value in (word.split("=") for word in values.split())}
        found = [{key: row[key] for key in wanted} for row in rows]
        if sum(_matches(row, wanted) for row in found) != 1:
            failures.append(f"{selector}: expected {wanted}, found {found or 'no row'}")
    assert not failures, "\n".join([result.outcome.command, *failures, *_flops_by_path(result)])


def _select(selector: str, result: Result, spec: Spec) -> list[Row]:
    """The candidate rows, of which exactly one has to match."""
    match selector.split(" "):
        case ["summary"]:
            return [result.summary]
        case ["loop", "in", function]:
            return result.loops(function)
        case ["line", mark]:
            return _merged([row for row in result.view("lines") if row["line"] == spec.names[mark]
                            and Path(row["file"]).name == spec.source.name])
        case ["module", name]:
            return _merged([row for row in result.functions()
                            if Path(row["module"] or "").name == name])
        case [_, ">", *_]:
            rows = result.contexts(*selector.split(" > "))
            return [row | {"contexts": len(rows)} for row in _merged(rows)]
        case _:
            loops = len(result.loops(selector))
            return [row | {"loops": loops} for row in result.functions(selector)]


def _merged(rows: list[Row]) -> list[Row]:
    """One row with the counts of all, or none."""
    counts = {key for row in rows for key, value in row.items() if type(value) is int}
    return [row | {key: sum_of(rows, key) for key in counts} for row in rows[:1]]


def _bounds(value: str, evaluate: Evaluate) -> tuple[float, float]:
    low, is_range, high = value.partition("..")
    if not is_range:
        high = low
    return evaluate(low), evaluate(high) if high else math.inf


def _matches(row: Row, wanted: dict[str, tuple[float, float]]) -> bool:
    return all(row[key] is not None and low <= row[key] <= high
               for key, (low, high) in wanted.items())


def _flops_by_path(result: Result) -> list[str]:
    rows = [row for row in result.contexts() if row["self_flop"]]
    return [f"  {row['self_flop']} FLOP in {' > '.join(row['path'][-8:])}" for row in rows[:12]]
