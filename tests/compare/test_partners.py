"""Lambdas, vectorised nests and memory accesses find their own partners in another build."""

import json
from pathlib import Path

import pytest

from harness import build

HERE = Path(__file__).parent


def rows(eaves, a, b, *arguments):
    outcome = eaves("compare", a.path, b.path, "--format=json", *arguments)
    return json.loads(outcome.ok().stdout)["rows"]


def edited(eaves, name, old, new):
    """A copy of a source file here, under the same name."""
    copy = eaves.folder / name
    copy.write_text((HERE / name).read_text().replace(old, new))
    return copy


@pytest.mark.parametrize("compiler", ["g++ -O2", "clang++ -O1"])
@pytest.mark.parametrize("addition", ["\n", "repeat(count, [] { ADDS(7); });"])
def test_lambdas_keep_their_partners(eaves, compiler, addition):
    a = eaves.record(build(HERE / "lambdas.cpp", compiler))
    b = eaves.record(build(edited(eaves, "lambdas.cpp", "// mark", addition), compiler))
    changes = rows(eaves, a, b, "--op=B-A")
    before = rows(eaves, a, b, "--op=A")
    lambdas = {old["self_flop"]: new["self_flop"] for old, new in zip(before, changes)
               if old["kind"] == "function" and old["self_flop"] not in (0, "A missing")}
    assert lambdas == {2000: 0, 3000: 0}
    loops = [new["total_flop"] for old, new in zip(before, changes)
             if old["kind"] == "loop" and old["total_flop"] in (2000, 3000)]
    assert loops == [0] * 4, "each lambda's own loop, and the one that calls it"


def test_the_loops_of_a_vectorised_nest_do_not_change_places(eaves):
    flags = "gfortran -O3 -march=native -funroll-loops -fopenmp"
    a, b = (eaves.record(build(HERE / "upwind.F90", flags + more), env={"OMP_NUM_THREADS": 1})
            for more in ("", " -ffast-math"))
    entries = [(old["calls"], new["calls"])
               for old, new in zip(*(rows(eaves, a, b, "--of=limit", f"--op={op}") for op in "AB"))
               if old["kind"] == "loop" and "unmapped" not in old["name"]]
    assert sorted(entries) == [(1, 1), (256, 256)]


def test_an_access_is_paired_by_its_line_direction_and_block(eaves):
    shifted = edited(eaves, "walks.c", "#include <stdlib.h>", "\n#include <stdlib.h>")
    a, b = (eaves.record(build(source, command), verb="run", flags=["--access=exact"])
            for source, command in ((HERE / "walks.c", "gcc -O1"), (shifted, "gcc -O2 -DSTRIDE=8")))
    accesses = rows(eaves, a, b, "--view=access", "--of=walk")
    assert sorted((row["access"], row["pattern"], row["count"]) for row in accesses) \
        == [("read", "unit", 1), ("read", "unit → ! constant 8", 1), ("write", "unit", 1)]

    # Each of the 1,000 turns now takes a line of 64 bytes, where it took 8 bytes of one.
    (loop,) = [row for row in rows(eaves, a, b, "--view=locality", "--of=walk", "--op=B-A")]
    # The larger footprint, of 72,000 bytes, is estimated with a standard error of 3%.
    assert loop["footprint"] == pytest.approx(56_000, abs=5 * 0.03 * 72_000)


def test_a_side_without_accesses_is_named(eaves):
    a = eaves.record("true")
    outcome = eaves("compare", a.path, a.path, "--view=access")
    assert outcome.status == 125 and "A: this result has no memory accesses" in outcome.stderr
