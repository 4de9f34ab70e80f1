"""Seeded random nests of affine loops agree with an oracle that runs through their source."""

import re

import pytest

from affine_nests import program, random_nest
from harness import build, require_cpu

# gcc is kept from reordering loops, since the verdicts are about the loops that it then has.
IN_ORDER = "-fno-loop-interchange -fno-loop-unroll-and-jam -fno-tree-loop-distribution"


def disagreements(eaves, command, seeds, hides_subscripts=False):
    nests = [random_nest(seed) for seed in seeds]
    text, first_lines = program(nests)
    if hides_subscripts:
        # Eaves reads no subscript of this form, so all that it says comes from the trace.
        text = re.sub(r"(-?\d+ \* [ijk]) \+", r"(\1) +", text)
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
    command = f"{compiler} {level}"
    assert "\n".join(disagreements(eaves, command, range(40), hides_subscripts=True)) == ""


@pytest.mark.parametrize("compiler", [f"gcc {IN_ORDER}", "clang"], ids=["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O1", "-O3 -funroll-loops"])
def test_the_text_shows_what_reused_loads_hide(eaves, compiler, level):
    seeds = [29, 72, 89, 104, 127, 198, 206, 219, 316, 336, 373, 399, 417, 440, 585]
    assert "\n".join(disagreements(eaves, f"{compiler} {level}", seeds)) == ""


@pytest.mark.parametrize("tuning", ["haswell", "znver3"])
def test_strided_loads_and_unrolled_outer_loops(eaves, tuning):
    """Without AVX-512, clang blends strided loads together. For Zen it also unrolls outer loops."""
    require_cpu("avx2", "fma", "bmi2")
    command = f"clang -O3 -march=x86-64-v3 -mtune={tuning} -funroll-loops"
    # The last seeds have an unrolled outer loop that never takes its backward edge.
    seeds = [*range(40), 92, 349, 446, 500]
    assert "\n".join(disagreements(eaves, command, seeds, hides_subscripts=True)) == ""


def test_a_short_unrolled_loop_is_not_certain_to_be_independent(eaves):
    """Only the first and the last of five iterations meet, and clang peels off the last."""
    require_cpu("avx2", "fma", "bmi2")
    text, (first_line,) = program([random_nest(422)])
    source = eaves.folder / "nest.c"
    source.write_text(text)
    binary = build(source, "clang -O3 -march=x86-64-v3 -mtune=znver3 -funroll-loops")
    result = eaves.record(binary, verb="run", flags=["--access=exact"])
    (row,) = [row for row in result.view("dependencies")
              if (row["file"], row["line"]) == (str(source), first_line + 1)]
    assert row["verdict"] == "dependent" or not row["certain"]


def test_a_second_moving_variable_does_not_lengthen_a_distance(eaves):
    """The subscript grows by 2 in each iteration, so 12 elements are 6 iterations apart."""
    source = eaves.folder / "moving.c"
    source.write_text("""double a[9000];
        __attribute__((noinline)) void f(long n, long k) {
          for (long i = 0; i < n; ++i) {
            a[i + k + 12] = 0.25 * a[i + k] + 1;
            ++k;
          }
        }
        int main(int argc, char** argv) { f(1999 + argc, argc); }
        """)
    binary = build(source, "clang -O2 -fno-vectorize -funroll-loops")
    result = eaves.record(binary, verb="run", flags=["--access=exact"])
    (row,) = [row for row in result.view("dependencies") if row["file"] == str(source)]
    assert (row["type"], row["distance"]) == ("RAW", 6)
