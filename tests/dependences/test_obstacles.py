"""Why a loop is not vectorised, the directives for it, and the advice that follows."""

import os
import re
from pathlib import Path

import pytest

from harness import ROOT, build, require_cpu

SOURCE = Path(__file__).parent / "obstacles.c"
COMMAND = "gcc -O3 -mavx2 -mfma -lm"


def run(eaves, case, *flags):
    require_cpu("avx2", "fma")
    return eaves.record(build(SOURCE, COMMAND), case, verb="run", flags=flags)


def advice_on(result, function):
    return {row["rule"]: row for row in result.view("advice") if row["function"] == function}


def test_each_obstacle_is_named(eaves):
    result = run(eaves, "none", "--access=exact")
    rows = {row["function"]: row for row in result.view("dependencies")}
    for name in ("dependence", "reduction", "aliasing", "run_time_check", "call", "control_flow",
                 "early_exit"):
        assert (name, rows[name]["obstacle"]) == (name, name.replace("_", "-"))

    assert (rows["vectorised"]["obstacle"], rows["vectorised"]["vector_lanes"]) == (None, 4)
    assert rows["one_lane"]["vector_lanes"] == 1
    assert rows["vectorised"]["vector_efficiency"] == 4 * rows["one_lane"]["vector_efficiency"]
    (analytics,) = [row for row in result.view("analytics", "--of", rows["dependence"]["id"])]
    assert (analytics["verdict"], analytics["safe_lanes"]) == ("dependent", 1)


def test_a_dependent_loop_is_not_told_to_vectorise(eaves):
    result = run(eaves, "dependence")
    assert {"scalar-loop", "aliasing", "parallelise"}.isdisjoint(advice_on(result, "dependence"))
    summary = result.report()
    assert re.search(r"dependent +loop at obstacles.c:\d+ +\(RAW on a at distance 1", summary)


def test_the_advised_pragma_has_its_clauses_and_compiles(eaves):
    result = run(eaves, "reduction")
    pragma = "#pragma omp simd linear(k:2) private(t) reduction(+:sum)"
    row = advice_on(result, "reduction")["scalar-loop"]
    assert f"`{pragma}`" in row["suggestion"] and "-O3" not in row["suggestion"]

    lines = SOURCE.read_text().splitlines()
    lines.insert(row["line"] - 1, pragma)
    fixed = eaves.folder / "fixed.c"
    fixed.write_text("\n".join(lines))
    after = eaves.record(build(fixed, f"{COMMAND} -fopenmp-simd"), "reduction", verb="run")
    assert after.outcome.stdout == result.outcome.stdout
    assert after.view("dependencies", "--of", "reduction")[0]["vectorised"]


def test_an_integer_loop_gets_advice_on_its_alias(eaves):
    row = advice_on(run(eaves, "aliasing"), "aliasing")["aliasing"]
    assert "local" in row["suggestion"] and row["possible_gain"] > row["time"] / 2


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize("flags, suggestion", [
    ("", "Put `#pragma omp parallel for` before it, and build with -fopenmp."),
    ("-fopenmp", "Put `#pragma omp parallel for` before it."),
    ("-DFIXED", "It has a directive already. Build with -fopenmp."),
])
def test_the_outermost_parallel_loop_gets_its_pragma(eaves, flags, suggestion):
    example = ROOT / "examples/advice/parallelise.c"
    text = example.read_text()
    if "FIXED" in flags:
        text = text.replace("#ifdef FIXED\n", "").replace("#endif\n", "")
    (eaves.folder / "rows.c").write_text(text)
    eaves.native("gcc", "-O2", "-g", f"-I{example.parent}", *flags.split(), "rows.c").ok()
    result = eaves.record("./a.out", 0.3, verb="run")
    if not result.sql("SELECT * FROM roofs WHERE threads > 1"):
        pytest.skip("needs two cores")
    (row,) = [row for row in result.view("advice") if row["rule"] == "parallelise"]
    assert "row < count" in row["source"] and row["suggestion"] == suggestion
    assert 0 < row["possible_gain"] < row["time"]
