"""The sums that hold in every result, whatever the program did."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

Row = dict[str, Any]

SELF_COUNTS = ("self_flop", "self_bytes", "self_instructions", "calls", "iterations")


def check_sums(summary: Row, bottom_up: list[Row], top_down: list[Row]) -> None:
    _no_count_is_negative(top_down)
    _contexts_add_up_to_flat_rows(bottom_up, top_down)
    _self_adds_up_to_summary(summary, bottom_up)
    for metric in ("flop", "bytes"):
        _total_is_self_plus_callees(top_down, metric)


def sum_of(rows: Iterable[Row], key: str) -> int:
    return sum(row[key] or 0 for row in rows)


def _no_count_is_negative(rows: list[Row]) -> None:
    negative = [row for row in rows if any((row[key] or 0) < 0 for key in SELF_COUNTS)]
    assert not negative


def _by_name(rows: list[Row]) -> dict[tuple[str, str, str], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row["kind"], row["name"], row["module"]].append(row)
    return groups


def _contexts_add_up_to_flat_rows(bottom_up: list[Row], top_down: list[Row]) -> None:
    flat, contexts = _by_name(bottom_up), _by_name(top_down)
    assert flat.keys() == contexts.keys()
    for name, rows in flat.items():
        assert len(contexts[name]) == sum_of(rows, "contexts"), f"contexts of {name}"
        for key in SELF_COUNTS:
            assert sum_of(contexts[name], key) == sum_of(rows, key), f"{key} of {name}"


def _self_adds_up_to_summary(summary: Row, bottom_up: list[Row]) -> None:
    functions = [row for row in bottom_up if row["kind"] == "function"]
    for metric in ("flop", "bytes", "instructions"):
        assert sum_of(functions, f"self_{metric}") == (summary[metric] or 0), metric


def _total_is_self_plus_callees(top_down: list[Row], metric: str) -> None:
    by_id = {row["id"]: row for row in top_down}
    functions = [row for row in top_down if row["kind"] == "function"]
    callees: Counter[int] = Counter()
    for row in functions:
        caller = by_id.get(row["parent"])
        while caller and caller["kind"] == "loop":
            caller = by_id.get(caller["parent"])
        if caller:
            callees[caller["id"]] += row[f"total_{metric}"] or 0
    for row in functions:
        expected = (row[f"self_{metric}"] or 0) + callees[row["id"]]
        assert (row[f"total_{metric}"] or 0) == expected, f"total_{metric} of {row['path']}"
