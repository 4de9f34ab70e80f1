"""Variables, heap blocks and library code have the names and lines that the user knows."""

import pytest

from harness import build
from marks import Source

OWNERS = Source("owners.c")
PRIVATE = Source("private.f90")
HEADERS = Source("headers.cpp")


def watch(eaves, *command):
    return eaves.profile(*command, verb="run", flags=["--access=exact"])


def test_thread_local_variables_and_blocks_from_one_wrapper(eaves):
    library = build(OWNERS.path, "gcc -O1 -shared -fPIC -DLIBRARY", "plugin.so")
    result = watch(eaves, build(OWNERS.path, "gcc -O1 -pthread"), library)

    for mark, name in [("own", "zeroed"), ("own", "initialised"), ("plugin", "plugin_data")]:
        row = OWNERS.row(result, mark, variable=name)
        assert (row["variable_kind"], row["size"], row["count"]) == ("thread-local", 8192, 2048)

    for access, mark in [("read", "from"), ("write", "to")]:
        row = OWNERS.row(result, "copy", access=access)
        path = f"{OWNERS.place('wrapper')} < {OWNERS.place(mark)}"
        assert (row["allocated_at"], row["allocation_path"]) == (OWNERS.place("wrapper"), path)
        assert row["variable"] == f"heap block from {path}"
        assert path in result.report("--view", "access", "--loop", OWNERS.place("copy"))


def test_threadprivate(eaves):
    result = watch(eaves, build(PRIVATE.path, "gfortran -O0 -fopenmp"))
    rows = PRIVATE.rows(result, "sum", variable_kind="thread-local")
    assert {row["variable"] for row in rows} == {"scratch::buffer", "pair::second"}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_inlined_library_code_lies_at_the_users_line(eaves, compiler):
    result = watch(eaves, build(HEADERS.path, f"{compiler} -O1 -fno-unroll-loops"))
    for mark, size in [("short", 1000), ("long", 3000)]:
        place = HEADERS.place(mark)
        (row,) = result.view("access", "--loop", place)
        assert (row["line"], row["count"]) == (HEADERS.lines[mark], size)
        assert row["site"] == f"loop at {place}" and "std::accumulate(" in row["source"]
        (line,) = [each for each in result.view("lines") if each["flop"] == size]
        assert (line["function"], line["line"]) == ("main", HEADERS.lines[mark])
        assert "std::accumulate(" in line["source"]

    (own,) = [row for row in result.view("lines", "--of", "std::accumulate") if row["flop"]]
    assert own["file"].endswith("stl_numeric.h") and own["flop"] == 4000


def test_a_library_loop_with_two_callers_is_selected_by_either_line(eaves):
    result = watch(eaves, build(HEADERS.path, "g++ -O0"))
    for mark, size in [("short", 1000), ("long", 3000)]:
        rows = result.view("access", "--loop", HEADERS.place(mark))
        assert [row["count"] for row in rows if row["variable_kind"] == "heap"
                and row["line"] == HEADERS.lines[mark]] == [size]
