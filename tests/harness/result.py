"""A result folder, read as a script would read it: through `eaves report --format json` or SQL."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from .process import Outcome
from .sums import Row, check_sums


class Result:
    outcome: Outcome  # of the command that made it

    def __init__(self, path: Path, eaves: Callable[..., Outcome]):
        self.path = path
        self._eaves = eaves
        self._views: dict[tuple[str, ...], Any] = {}

    def report(self, *arguments: object) -> str:
        return self._eaves("report", self.path, *arguments).ok().stdout

    def sql(self, statement: str, rank: int = 0) -> list[Any]:
        """Runs and commits one statement on the file of a rank, and returns its rows."""
        with closing(sqlite3.connect(self.path / f"rank-{rank}.sqlite")) as database, database:
            return database.execute(statement).fetchall()

    def view(self, name: str, *arguments: str) -> list[Row]:
        key = (name, *arguments)
        if key not in self._views:
            self._views[key] = json.loads(self.report("--format", "json", "--view", *key))["rows"]
        return list(self._views[key])

    @property
    def summary(self) -> Row:
        (row,) = self.view("summary")
        return row

    def functions(self, name: str | None = None) -> list[Row]:
        return [row for row in self.view("bottom-up")
                if row["kind"] == "function" and name in (None, row["name"])]

    def function(self, name: str) -> Row:
        """The one bottom-up row of that name."""
        rows = self.functions(name)
        busy = [row["name"] for row in self.functions() if row["self_flop"]]
        assert len(rows) == 1, f"{len(rows)} rows for {name}; FLOPs are in {busy}"
        return rows[0]

    def loops(self, function: str) -> list[Row]:
        return [row for row in self.view("bottom-up")
                if row["kind"] == "loop" and row["function"] == function]

    def contexts(self, *path: str) -> list[Row]:
        """The top-down rows of functions whose path ends so; "..." stands for any functions."""
        return [row for row in self.view("top-down")
                if row["kind"] == "function" and _ends_with(row["path"], list(path))]

    def check_sums(self) -> None:
        check_sums(self.summary, self.view("bottom-up"), self.view("top-down"))


def _ends_with(path: list[str], pattern: list[str]) -> bool:
    if not pattern:
        return True
    if pattern[-1] == "...":
        return any(_ends_with(path[:end], pattern[:-1]) for end in range(len(path) + 1))
    return path[-1:] == pattern[-1:] and _ends_with(path[:-1], pattern[:-1])
