"""Makes random nests of affine loops, and finds their dependences by running through the source."""

import itertools
import random
from dataclasses import dataclass

SIZE = 60_000
INDICES = "ijk"


@dataclass(frozen=True)
class Reference:
    array: str
    strides: tuple[int, ...]
    offset: int

    def at(self, point):
        return self.array, self.offset + sum(s * i for s, i in zip(self.strides, point))

    def __str__(self):
        terms = "".join(f"{s} * {i} + " for s, i in zip(self.strides, INDICES) if s)
        return f"{self.array}[{terms}{self.offset}]"


@dataclass(frozen=True)
class Nest:
    trips: tuple[int, ...]
    statements: tuple[tuple[Reference, Reference, Reference], ...]  # the first is written

    def source(self, name):
        """The loop of level L is on line L + 2 of the text. Its bound is hidden from a compiler."""
        lines = [f"KEEP void {name}(const long* n) {{"]
        lines += [f"for (long {i} = 0; {i} < n[{level}]; ++{i})"
                  for level, i in zip(range(len(self.trips)), INDICES)]
        lines[-1] += " {"
        # Neither operand is only added to, so that no statement is a reduction.
        lines += [f"{to} = 0.25 * {x} - 0.5 * {y} + 1;" for to, x, y in self.statements]
        return lines + ["}}"]

    def dependences(self):
        """For each level, the least distance of each type and array that the loop carries."""
        least = [{} for _ in self.trips]
        written, read = {}, {}

        def note(kind, place, earlier, later):
            level = next((n for n, (a, b) in enumerate(zip(earlier, later)) if a != b), None)
            if level is not None:
                distance, key = later[level] - earlier[level], (kind, place[0])
                least[level][key] = min(distance, least[level].get(key, distance))

        for point in itertools.product(*map(range, self.trips)):
            for target, *operands in self.statements:
                for place in (operand.at(point) for operand in operands):
                    if place in written:
                        note("RAW", place, written[place], point)
                    read.setdefault(place, []).append(point)
                place = target.at(point)
                if place in written:
                    note("WAW", place, written[place], point)
                for earlier in read.pop(place, []):
                    note("WAR", place, earlier, point)
                written[place] = point
        return least


def random_nest(seed):
    rng = random.Random(seed)
    depth = rng.choice([1, 2, 2, 3])
    trips = {1: (1500,), 2: (10, 300), 3: (4, 5, 300)}[depth]
    pitches = {1: (), 2: (1000,), 3: (6000, 1000)}[depth]
    step = rng.choice([1, 1, 1, 2, 3, -1])

    def reference(array):
        strides = tuple(pitch if rng.random() < 0.9 else 0 for pitch in pitches) + (step,)
        shifts = [rng.choice([0, 0, 0, 1, -1, 2, -2]) * pitch for pitch in pitches]
        shifts.append(rng.choice([0, 0, 0, 1, -1, 2, -2, 3, -3, -4, 5, -7, -9]))
        return Reference(array, strides, 16_000 + sum(shifts))

    targets = ["a", "b"][:rng.choice([1, 1, 2])]
    return Nest(trips, tuple((reference(target), reference(rng.choice("abc")),
                              reference(rng.choice("acc"))) for target in targets))


def program(nests):
    """Returns the text, and the line of each nest's outermost loop."""
    lines = ['#include "test.h"', f"double a[{SIZE}], b[{SIZE}], c[{SIZE}];"]
    first_lines = []
    for number, nest in enumerate(nests):
        first_lines.append(len(lines) + 2)
        lines += nest.source(f"nest{number}")
    lines.append("int main(int argc, char** argv) {")
    for number, nest in enumerate(nests):
        bounds = ", ".join(f"{trips - 1} + argc" for trips in nest.trips)
        lines.append(f"nest{number}((long[]){{{bounds}}});")
    return "\n".join(lines + ["}", ""]), first_lines
