"""Which function of an ELF file holds a byte of that file, by readelf."""

import bisect
import re
import subprocess

PLT = "PLT"
SECTION = re.compile(r"\] (\S+) +PROGBITS +(\w+) (\w+) (\w+) \w+ +W?AX")
SYMBOL = re.compile(r"^ *\d+: (\w+) +(\w+) I?FUNC +\w+ +\w+ +\d+ ([^@\s]+)", re.MULTILINE)
CLONE = re.compile(r"(\.(cold|part|constprop|isra)(\.\d+)?)+$")


class Symbols:
    def __init__(self, path: str):
        listing = subprocess.check_output(["readelf", "--wide", "--sections", "--syms", path],
                                          text=True)
        self._sections = [(name, int(address, 16), int(offset, 16), int(size, 16))
                          for name, address, offset, size in SECTION.findall(listing)]
        self._names: dict[int, set[str]] = {}
        self._ends: dict[int, int] = {}
        for address, size, name in SYMBOL.findall(listing):
            start = int(address, 16)
            self._names.setdefault(start, set()).add(CLONE.sub("", name))
            self._ends[start] = max(self._ends.get(start, 0), start + int(size, 0))
        self._starts = sorted(self._names)

    def function_at(self, offset: int) -> frozenset[str]:
        """All names of that function, with clones folded into it; PLT for a stub; or none."""
        for section, section_address, section_offset, size in self._sections:
            if 0 <= offset - section_offset < size:
                if re.match(r"\.i?plt", section):
                    return frozenset([PLT])
                return self._named(section_address + offset - section_offset)
        return frozenset()

    def _named(self, address: int) -> frozenset[str]:
        before = bisect.bisect_right(self._starts, address)
        if before == 0:
            return frozenset()
        start = self._starts[before - 1]
        # The compiler's start-up files leave their functions without a size.
        inside = address < self._ends[start] or self._ends[start] == start
        return frozenset(self._names[start] if inside else ())
