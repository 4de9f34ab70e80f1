"""Generated code gets the names and lines that its compiler offers."""

from pathlib import Path

from harness import program

N = 20_000


def flop_by_line(result, file):
    return {row["line"]: row["flop"] for row in result.view("lines")
            if row["flop"] and Path(row["file"] or "").name == file}


def test_a_perf_map(eaves):
    result = eaves.record(*program("code/named_jit").command(), "map")
    Path(result.outcome.stdout.strip()).unlink()
    area = result.function("shapes.Mesh.area")
    assert (area["calls"], area["self_flop"], area["module"]) == (N, 2 * N, "[generated]")


def test_a_jitdump(eaves):
    result = eaves.profile(*program("code/named_jit").command(), "dump")
    area = result.function("area")
    assert (area["file"], area["line"], area["self_flop"]) == ("/area.js", 6, 2 * N)
    assert flop_by_line(result, "area.js") == {7: N, 8: N}


def test_objects_that_are_registered_with_gdb(eaves):
    sources = {
        "first": "double julia_first_12(double x) {\n  x = x * x;\n  return x + x;\n}\n",
        "second": "double second(double x) {\n  return x / x;\n}\n",
    }
    for name, text in sources.items():
        (eaves.folder / f"{name}.c").write_text(text)
        eaves.native("gcc", "-O1", "-g", "-c", f"{name}.c").ok()
    result = eaves.profile(*program("code/named_jit").command(), "gdb", "first.o", "second.o")
    assert [result.function(name)["self_flop"] for name in sources] == [2 * N, N]
    assert flop_by_line(result, "first.c") == {2: N, 3: N}
