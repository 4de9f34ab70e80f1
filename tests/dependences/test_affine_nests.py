"""Seeded random nests of affine loops agree with an oracle that runs through their source."""

import pytest

from affine_nests import program, random_nest
from harness import build

# gcc is kept from reordering loops, since the verdicts are about the loops that it then has.
IN_ORDER = "-fno-loop-interchange -fno-loop-unroll-and-jam -fno-tree-loop-distribution"


def disagreements(eaves, command, seeds):
    nests = [random_nest(seed) for seed in seeds]
    text, first_lines = program(nests)
    source = eaves.folder / "nests.c"
    source.write_text(text)
    result = eaves.record(build(source, command), verb="run", flags=["--access=exact"])
    rows = [row for row in result.view("dependencies") if row["file"] == str(source)]
    for seed, nest, first_line in zip(seeds, nests, first_lines):
        for level, wanted in enumerate(nest.dependences()):
            row = max((row for row in rows if row["line"] == first_line + level),
                      key=lambda row: row["iterations"], default={"dependences": []})
            found = {}
            for each in sorted(row["dependences"], key=lambda each: -each["distance"]):
                found[each["type"], each["variable"]] = each["distance"]
            if found != wanted or row.get("verdict") != ("dependent" if wanted else "independent"):
                yield f"seed {seed}, level {level}: {row.get('verdict')} {found}, not {wanted}"


@pytest.mark.parametrize("command", ["gcc -O1", "clang -O1",
                                     f"gcc -O3 -march=native -funroll-loops {IN_ORDER}",
                                     "clang -O3 -march=native -funroll-loops"])
def test_nests(eaves, command):
    assert "\n".join(disagreements(eaves, command, range(40))) == ""
