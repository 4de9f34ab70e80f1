"""Prints Markdown tables a row at a time, so that a long benchmark shows its progress."""


class Table:
    def __init__(self, caption: str, *headers: str, first_width: int = 20):
        self._widths = [first_width] + [max(len(header), 8) for header in headers[1:]]
        print(f"\n{caption}\n")
        self.row(*headers)
        self.row("-" * first_width, *("-" * (width - 1) + ":" for width in self._widths[1:]))

    def row(self, name: str, *cells: str) -> None:
        """Cells that are left out stay empty."""
        cells += ("",) * (len(self._widths) - 1 - len(cells))
        padded = [cell.rjust(width) for cell, width in zip(cells, self._widths[1:])]
        print("|", " | ".join([name.ljust(self._widths[0]), *padded]), "|", flush=True)
