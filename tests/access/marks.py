"""Finds the rows of the lines that a test program marks with `@name`."""

import re
from pathlib import Path

HERE = Path(__file__).parent


class Source:
    def __init__(self, name):
        self.path = HERE / name
        self.lines = {mark: number
                      for number, text in enumerate(self.path.read_text().splitlines(), 1)
                      for mark in re.findall(r" @(\w+)$", text)}

    def place(self, mark):
        return f"{self.path.name}:{self.lines[mark]}"

    def rows(self, result, mark, **wanted):
        return [row for row in result.view("access")
                if row["file"] == str(self.path) and row["line"] == self.lines[mark]
                and wanted.items() <= row.items()]

    def row(self, result, mark, **wanted):
        """The one such row: all copies of an access must have been merged."""
        rows = self.rows(result, mark, **wanted)
        keys = ("type", "stride", "access", "count", "variable", "site")
        found = [[row[key] for key in keys] for row in self.rows(result, mark)]
        assert len(rows) == 1, f"@{mark} has {found}"
        return rows[0]


def pattern(row):
    return row["type"], row["stride"]
