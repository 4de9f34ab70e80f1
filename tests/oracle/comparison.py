"""Lays the oracle's counts beside the rows of Eaves' bottom-up view."""

import collections
from collections.abc import Iterable, Mapping
from typing import Any

from .stepper import Counts, Place

# The one inexact comparison. Start-up code sorts the modules by address, and the engine maps them
# in another order than the kernel. FLOPs and bytes must still be equal.
SORTERS = {"all of ld-linux-x86-64.so.2", "_dlfo_sort_mappings"}
SORTING_INSTRUCTIONS = 16


def differences(oracle: Mapping[Place, Counts], rows: Iterable[Mapping[str, Any]],
                program: str) -> list[str]:
    """Compares the module `program` function by function, and every other module as a whole.

    The program must have no debug information, which would give inlined functions their own rows.
    """
    modules = {place.module for place in oracle}
    places = {name: place for place in oracle if place.module == program for name in place.names}
    expected: dict[str, Counts] = collections.defaultdict(Counts)
    found: dict[str, Counts] = collections.defaultdict(Counts)

    def label(place: Place) -> str:
        if place.module != program:
            return f"all of {place.module or 'the code outside files'}"
        return min(place.names, default="code without a symbol")

    for place, counts in oracle.items():
        expected[label(place)] += counts
    for row in rows:
        if row["kind"] == "function" and row["self_instructions"]:
            module = row["module"] if row["module"] in modules else ""
            names = frozenset() if row["name"].startswith("[") else frozenset([row["name"]])
            place = Place(module, names)
            found[label(places.get(row["name"], place) if module == program else place)] += Counts(
                row["self_instructions"], row["self_flop"], row["self_bytes"])

    for name in SORTERS & expected.keys() & found.keys():
        if abs(found[name].instructions - expected[name].instructions) <= SORTING_INSTRUCTIONS:
            found[name].instructions = expected[name].instructions
    # Symbols of C++ and Fortran differ from their source names: pair those by their counts.
    for symbol in expected.keys() - found.keys():
        for name in found.keys() - expected.keys():
            if found[name] == expected[symbol]:
                found[symbol] = found.pop(name)
                break
    return [f"{name}: the oracle has {expected.get(name)}, Eaves {found.get(name)}"
            for name in sorted({*expected, *found}) if expected.get(name) != found.get(name)]
