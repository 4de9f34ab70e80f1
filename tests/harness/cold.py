"""Holds a result with cold calls against one of the same run that keeps all contexts."""

from collections import Counter, defaultdict
from typing import Any

from .result import Result
from .sums import Row

COLD_ROW = "[cold calls]"
# Nearly every call is cold under these settings. Baseline code then still uses the fast dispatch.
NO_BUDGET = {"EAVES_CONTEXT_BUDGET": "1", "EAVES_KEPT_DEPTH": "1", "EAVES_HOT_THRESHOLD": "64"}

ALWAYS = ("self_flop", "total_flop")
SELF = ("calls", "iterations", "self_instructions", "self_bytes")
TOTAL = ("total_instructions", "total_bytes")


def false_claims(folded: Result, whole: Result) -> list[tuple[Any, ...]]:
    """The figures that `folded` calls exact, or a lower bound, and that `whole` contradicts."""
    return [claim for view in ("bottom-up", "top-down")
            for claim in _compare(_rows(folded, view), _rows(whole, view), view == "bottom-up")]


def _rows(result: Result, view: str) -> dict[Any, Counter[str]]:
    sums: dict[Any, Counter[str]] = defaultdict(Counter)
    paths: dict[Any, tuple[Any, ...]] = {None: ()}
    for row in result.view(view):
        step = (row["name"], row["function"], row["module"], row["line"], row.get("call_line"))
        path = paths[row["id"]] = paths[row.get("parent")] + (step,)
        if COLD_ROW not in row.get("path", [row["name"]]) and row["name"] != "[eaves]":
            _add(sums[path], row)
    return sums


def _add(total: Counter[str], row: Row) -> None:
    total.update({key: row[key] or 0 for key in ALWAYS + SELF + TOTAL})
    total.update({key: not row[key] for key in ("self_exact", "total_exact")})


def _compare(folded: dict[Any, Counter[str]], whole: dict[Any, Counter[str]],
             has_all_rows: bool) -> list[tuple[Any, ...]]:
    claims = []
    for path in folded.keys() | whole.keys():
        ours, truth = folded.get(path, Counter()), whole.get(path, Counter())
        exact: tuple[str, ...] = ALWAYS
        if path in folded or has_all_rows:
            exact += (() if ours["self_exact"] else SELF) + (() if ours["total_exact"] else TOTAL)
        claims += [([step[0] for step in path], key, ours[key], truth[key])
                   for key in ALWAYS + SELF + TOTAL
                   if ours[key] > truth[key] or (key in exact and ours[key] != truth[key])]
    return sorted(claims)
