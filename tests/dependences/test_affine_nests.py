"""Seeded random nests of affine loops agree with an oracle that runs through their source."""

import pytest

from affine_nests import program, random_nest
from harness import build, require_cpu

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


@pytest.mark.parametrize("compiler", [f"gcc {IN_ORDER}", "clang"], ids=["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O1", "-O3 -funroll-loops", "-O3 -march=native -funroll-loops"])
def test_nests(eaves, compiler, level):
    assert "\n".join(disagreements(eaves, f"{compiler} {level}", range(40))) == ""


@pytest.mark.parametrize("tuning", ["haswell", "znver3"])
def test_strided_loads_and_unrolled_outer_loops(eaves, tuning):
    """Without AVX-512, clang blends strided loads together. For Zen it also unrolls outer loops."""
    require_cpu("avx2", "fma", "bmi2")
    command = f"clang -O3 -march=x86-64-v3 -mtune={tuning} -funroll-loops"
    assert "\n".join(disagreements(eaves, command, range(40))) == ""
