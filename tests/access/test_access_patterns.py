"""The type, stride, line and variable of accesses, whatever the compiler made of them."""

import pytest

from harness import build, require_cpu
from marks import Source, pattern

C = Source("patterns.c")
CPP = Source("containers.cpp")
FORTRAN = Source("patterns.f90")
TEAM = Source("team.c")

# With AVX-512, a compiler may turn a constant stride into a gather or a scatter, which is then the
# right answer. So the instruction set is fixed.
LEVELS = ["-O1", "-O3 -march=x86-64-v3 -funroll-loops"]
EXACT = "--access=exact"


def check_block(row, source, mark, size):
    assert row["variable_kind"] == "heap"
    assert (row["allocated_at"], row["size"]) == (source.place(mark), size)
    assert int(row["address"], 16) % 16 == 0


@pytest.mark.parametrize("compiler, mode", [("gcc", EXACT), ("gcc", "--access"), ("clang", EXACT),
                                            ("clang", "--access"), ("g++", EXACT)])
@pytest.mark.parametrize("level", LEVELS)
def test_c(eaves, compiler, level, mode):
    require_cpu("avx2")
    result = eaves.profile(build(C.path, f"{compiler} {level}"), verb="run", flags=[mode])

    read, write = (C.row(result, "unit", access=access, variable=name)
                   for access, name in [("read", "table"), ("write", "local")])
    assert (pattern(read), read["variable_kind"], read["size"]) == (("unit", 1), "global", 32768)
    assert (pattern(write), write["variable_kind"]) == (("unit", 1), "stack")
    assert (read["function"], read["site"]) == ("unit", "loop at " + C.place("unit"))
    assert read["source"].startswith("for (int i = 0; i < size; ++i) out[i] = in[i] + 1;")

    assert pattern(C.row(result, "uniform", variable="factor")) == ("uniform", 0)
    assert pattern(C.row(result, "irregular", variable="order")) == ("irregular", None)
    assert pattern(C.row(result, "field", variable="particles")) == ("constant", 5)
    assert pattern(C.row(result, "own_frame", variable="scratch")) == ("unit", 1)

    for mark, expected, allocation, size in [
            ("backwards", ("unit", -1), "malloc", 32768),
            ("constant", ("constant", 64), "posix_memalign", 32784),
            ("gather", ("gather", None), "malloc", 32768)]:
        row = C.row(result, mark, variable_kind="heap")
        assert pattern(row) == expected
        check_block(row, C, allocation, size)

    callee = C.row(result, "callee", variable="local")
    assert pattern(callee) == ("constant", 3)
    assert (callee["function"], callee["site"]) == ("element", "loop at " + C.place("caller"))


def test_restarting_a_short_loop_is_not_irregular(eaves):
    require_cpu("avx2")
    result = eaves.record(build(C.path, "gcc -O1"), verb="run", flags=[EXACT])
    row = C.row(result, "restarted", access="write")
    assert (pattern(row), row["percent_unit"], row["count"]) == (("unit", 1), 100, 6 * 64 * 5)
    check_block(row, C, "mmap", 65536)
    severities = [C.row(result, mark, variable_kind=kind)["severity"] for mark, kind in [
        ("uniform", "global"), ("backwards", "heap"), ("field", "global"),
        ("irregular", "global"), ("gather", "heap")]]
    assert severities == [0, 1, 2, 3, 4]
    assert [row["id"] for row in result.view("access")][:3] == ["P1", "P2", "P3"]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("level", LEVELS)
def test_cpp(eaves, compiler, level):
    require_cpu("avx2")
    result = eaves.profile(build(CPP.path, f"{compiler} {level}"), verb="run", flags=["--access"])
    for mark, access, allocation, size in [("fill", "write", "vector", 32768),
                                           ("add", "read", "vector", 32768),
                                           ("add", "write", "new", 32776)]:
        row = CPP.row(result, mark, access=access, variable_kind="heap")
        assert pattern(row) == ("unit", 1)
        check_block(row, CPP, allocation, size)
    assert pattern(CPP.row(result, "add", variable="physics::field")) == ("unit", 1)


@pytest.mark.parametrize("level", LEVELS)
def test_fortran(eaves, level):
    require_cpu("avx2")
    program = build(FORTRAN.path, f"gfortran {level} -fno-inline")
    result = eaves.profile(program, verb="run", flags=["--access"])
    for mark, variable, expected in [("unit", "grid::pressure", ("unit", 1)),
                                     ("unit", "local", ("unit", 1)),
                                     ("uniform", "grid::factor", ("uniform", 0)),
                                     ("uniform", "state::density", ("unit", 1)),
                                     ("irregular", "grid::order", ("irregular", None))]:
        assert pattern(FORTRAN.row(result, mark, variable=variable)) == expected
    row = FORTRAN.row(result, "constant", access="write")
    assert pattern(row) == ("constant", 64)
    check_block(row, FORTRAN, "allocate", 32768)


def test_threads_name_their_own_stacks_and_their_openers(eaves):
    result = eaves.profile(build(TEAM.path, "gcc -O1 -fopenmp"), verb="run", flags=[EXACT])
    assert TEAM.row(result, "touch", access="write", variable="own")["count"] == 2 * 8192
    assert TEAM.row(result, "shared", access="write", variable="shared")["count"] == 8192


def test_variables_can_be_turned_off(eaves):
    require_cpu("avx2")
    result = eaves.record(build(C.path, "gcc -O1"), verb="run",
                          flags=["--access", "--no-stack-variables", "--no-heap-variables"])
    assert {row["variable_kind"] for row in result.view("access")} == {"global", None}
    assert pattern(C.row(result, "backwards", access="write")) == ("unit", -1)


@pytest.mark.parametrize("flags, expected", [([], {8: 2048, 2: 8192}),
                                             (["--only", "coarse"], {8: 2048})])
def test_only_what_is_measured_has_rows(eaves, flags, expected):
    source = Source("paused.c")
    program = build(source.path, f"gcc -O1 -I{source.path.parents[2] / 'include'}")
    result = eaves.profile(program, verb="run", flags=[EXACT, *flags])
    rows = source.rows(result, "walk", access="write", variable="table")
    assert {row["stride"]: row["count"] for row in rows} == expected
