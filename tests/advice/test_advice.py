"""Each rule fires on its slow example and not on the fixed twin, and stays quiet on look-alikes."""

import contextlib
import runpy
import shutil
import sqlite3
from pathlib import Path

import pytest

from harness import ROOT, build, require_cpu
from mpi.mpis import OPEN_MPI

HERE = Path(__file__).parent
PAIRS = {pair.rule: pair for pair in runpy.run_path(ROOT / "examples/advice/measure.py")["pairs"]()}
LENGTH = 0.3

# A piece of the line that each finding has to name.
LINES = {
    "aliasing": "i < image->count",
    "branches": "values[i] < limit",
    "constant-stride": "FIELD(position, i) +=",
    "conversion": "0.9 * out[i]",
    "dependency-chain": "weight * means[k]",
    "division": "in[i] / norm",
    "gather": "ELEMENT(i)",
    "imbalance": "double interact(",
    "masked-lanes": "i < count",
    "math-calls": "exp(-in[i])",
    "memory-latency": "node = node->next",
    "narrow-vectors": "i < count",
    "no-debug-info": None,
    "no-fma": "i < count",
    "page-faults": "work[i] = time",
    "remainder-loop": "row * length",
    "scalar-loop": "sum += values[i]",
    "set-conflicts": "matrix[i][j]",
    "spills": "tap < count",
    "unoptimised": "i < count",
}


def with_roofs(result, peak=1e6, widths=(128, 256), fma=True, dram=1e6):
    """Gives the result a machine of known limits, so that no finding depends on today's load."""
    roofs = [("memory", "L1", "", 1e7), ("memory", "DRAM", "", dram)]
    both = "FMA" if fma else "multiply+add"
    for precision in "DP", "SP":
        for bits in 64, *widths:
            width = "scalar" if bits == 64 else f"{bits}-bit"
            value = peak * bits / max(widths)
            roofs.append(("compute", f"{width} add", precision, value / 2))
            roofs.append(("compute", f"{width} {both}", precision, value))
    with contextlib.closing(sqlite3.connect(result.path / "rank-0.sqlite")) as file, file:
        file.execute("DELETE FROM roofs")
        file.executemany("INSERT INTO roofs (kind, name, precision, value, threads, spread)"
                         " VALUES (?, ?, ?, ?, 1, 0)", roofs)
    return result._eaves.result(result.path)


def record(eaves, program, *arguments, flags=()):
    require_cpu("avx2", "fma")
    result = eaves.record(program, *arguments, verb="run", flags=flags)
    result.outcome.ok()
    return result


def example(eaves, rule, twin):
    pair = PAIRS[rule]
    return record(eaves, build(pair.source, getattr(pair, twin)), LENGTH, flags=pair.eaves_flags)


def quiet(eaves, case, compiler="gcc -O2", flags=()):
    return with_roofs(record(eaves, build(HERE / "quiet.c", compiler), case, flags=flags))


def rules(result):
    """Those that advise a change. The others only say why there is none."""
    return [row["rule"] for row in result.view("advice")
            if row["rule"] not in {"at-roof", "throughput", "unknown-cause"}]


def finding(result, rule):
    (row,) = [row for row in result.view("advice") if row["rule"] == rule]
    return row


def test_every_example_is_tested_and_documented():
    # False sharing costs time only on two free cores, so tests/stalls has its rule.
    assert set(PAIRS) == {*LINES, "at-roof", "false-sharing", "parallelise"}
    page = (ROOT / "docs/advice.md").read_text()
    assert [rule for rule in PAIRS if page.count(f"| `{rule}` |") != 2] == []


@pytest.mark.parametrize("rule", LINES)
def test_rule_fires_until_it_is_followed(eaves, rule):
    slow, fixed = (example(eaves, rule, twin) for twin in ("slow", "fixed"))
    assert slow.outcome.stdout == fixed.outcome.stdout
    row = finding(with_roofs(slow), rule)
    # A rule may have another finding on the twin: reused memory still has its first page faults.
    assert row["finding"] not in [other["finding"] for other in with_roofs(fixed).view("advice")]
    assert row["finding"] and row["evidence"] and row["suggestion"]
    if LINES[rule] is None:
        assert (row["line"], row["possible_gain"]) == (None, None)
    else:
        assert LINES[rule] in row["source"]
        assert PAIRS[rule].source.read_text().splitlines()[row["line"] - 1].strip() == row["source"]
        assert 0 < row["possible_gain"] < row["time"]


def test_first_touches_are_not_taken_for_reuse_after_a_large_parent(eaves):
    pair = PAIRS["page-faults"]
    command = [str(build(pair.source, pair.fixed)), str(LENGTH)]
    script = f"import os; data = b'x' * 100_000_000; os.execv({command[0]!r}, {command})"
    result = record(eaves, "/usr/bin/python3", "-I", "-S", "-c", script)
    ((faults_ns, refaults_ns),) = result.sql("""
        SELECT sum(fault_ns), sum(refault_ns) FROM stalls JOIN nodes ON nodes.id = node
        JOIN functions ON functions.id = function WHERE name = 'step'""")
    assert refaults_ns < faults_ns / 2


def test_loop_at_its_roof_is_left_alone(eaves):
    pair = PAIRS["at-roof"]
    fast = record(eaves, build(pair.source, pair.fixed), 8)  # for enough time samples
    peak = fast.view("roofline")[0]["gflops"] / 0.9
    row = finding(with_roofs(fast, peak), "at-roof")
    assert row["possible_gain"] == 0 and "90.0% of the DP 256-bit FMA roof" in row["evidence"]
    slow = with_roofs(example(eaves, "at-roof", "slow"), peak)
    assert [row["rule"] for row in slow.view("advice")] == ["dependency-chain"]


@pytest.mark.parametrize("rule, evidence, saved", [
    ("masked-lanes", "25.0% of the lanes", 3 / 4),  # one of four in each vector that has any
    ("imbalance", "Of 2 threads, thread 1", 1 / 3),  # from three quarters to a half
])
def test_gain_follows_from_the_counts(eaves, rule, evidence, saved):
    row = finding(with_roofs(example(eaves, rule, "slow")), rule)
    assert evidence in row["evidence"]
    assert row["possible_gain"] / row["time"] == pytest.approx(saved, abs=0.02)


def test_nothing_is_advised_that_the_cpu_lacks(eaves):
    assert rules(with_roofs(example(eaves, "narrow-vectors", "slow"), widths=(128,))) == []
    assert rules(with_roofs(example(eaves, "no-fma", "slow"), fma=False)) == []


def test_no_gain_is_promised_without_a_timed_copy(eaves):
    pair = PAIRS["scalar-loop"]
    result = eaves.record(build(pair.source, pair.slow), LENGTH, verb="count")
    assert {row["possible_gain"] for row in with_roofs(result).view("advice")} <= {None}
    assert "timed copies" in result.report("--view", "advice")


@pytest.mark.parametrize("flags, named", [
    ("-O2", "-O3 -march=native -ffast-math"),
    ("-O3", "-march=native -ffast-math"),
    ("-O3 -march=native", "-ffast-math"),
])
def test_no_option_is_advised_that_the_build_used(eaves, flags, named):
    program = build(PAIRS["math-calls"].source, f"gcc {flags} -lm")
    row = finding(record(eaves, program, LENGTH), "math-calls")
    assert f"with {named} calls" in row["suggestion"]


@pytest.mark.parametrize("compiler", ["gcc -O0", "clang -O0", "gcc -O0 -static"])
def test_unoptimised_code_gets_no_other_advice(eaves, compiler):
    assert rules(quiet(eaves, "in-cache", compiler)) == ["unoptimised"]


def test_short_rows_of_gcc_have_a_remainder_that_is_no_loop(eaves):
    program = build(PAIRS["remainder-loop"].source, "gcc -O3 -march=haswell -DCOLUMNS=7")
    assert rules(with_roofs(record(eaves, program, LENGTH))) == ["remainder-loop"]


def test_sum_of_vector_products_is_a_scalar_loop(eaves):
    program = build(ROOT / "examples/product.c", "gcc -O3 -march=haswell -mtune=znver3")
    assert "scalar-loop" in rules(with_roofs(record(eaves, program, 500)))


def test_irregular_accesses_count_as_gathers(eaves):
    row = finding(quiet(eaves, "indirect", flags=["--access"]), "gather")
    assert "`large` is accessed irregularly" in row["evidence"]


@pytest.mark.parametrize("case, compiler, flags, unwanted", [
    ("histogram", "gcc -O2 -fno-omit-frame-pointer", [], {"spills", "unoptimised"}),
    ("in-cache", "gcc -O2", ["--access"], {"constant-stride"}),
    ("chase", "gcc -O2", [], {"constant-stride"}),
    ("one-by-one", "gcc -O2", [], {"imbalance"}),
])
def test_look_alike_is_no_finding(eaves, case, compiler, flags, unwanted):
    assert not unwanted & set(rules(quiet(eaves, case, compiler, flags)))


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O2 -static"])
def test_libraries_and_cold_code_get_no_advice(eaves, compiler):
    result = quiet(eaves, "library", compiler)
    assert result.function("divide")["self_flop"] == 20 * 1024
    assert rules(result) == []
    assert "no rule applies" in result.report("--view", "advice", "--of", "divide")


def test_installed_program_gets_no_advice(eaves):
    pair = PAIRS["no-debug-info"]
    packages = eaves.folder / "site-packages"
    packages.mkdir()
    assert rules(with_roofs(record(eaves, shutil.copy(build(pair.source, pair.slow), packages),
                                   LENGTH))) == []


def test_findings_are_ranked_selected_and_summarised(eaves):
    result = quiet(eaves, "ranked")
    rows = result.view("advice")
    gains = [row["possible_gain"] or 0 for row in rows]
    assert gains == sorted(gains, reverse=True)
    assert {row["function"] for row in rows if row["rule"] == "division"} == {"divide", "modulo"}
    assert {row["function"] for row in result.view("advice", "--of", "modulo")} == {"modulo"}
    # No vector instruction divides integers.
    assert ("modulo", "scalar-loop") not in {(row["function"], row["rule"]) for row in rows}

    summary = result.report()
    places = [summary.index(f"{row['function']}: {row['finding'][:20]}") for row in rows[:3]]
    assert places == sorted(places)


def test_run_ends_with_advice(eaves):
    pair = PAIRS["unoptimised"]
    outcome = eaves("run", "--", build(pair.source, pair.slow), 0.1).ok()
    assert "in polynomial: The code was built without optimisation." in outcome.stderr
    pair = PAIRS["imbalance"]
    assert "shared unevenly" in eaves("run", "--", build(pair.source, pair.slow), LENGTH).stderr


@pytest.mark.parametrize("shares, found", [
    ((1, 0, 3, 0), ["first"]),
    ((2, 0, 2, 0), []),
    ((2, 0, 0, 2), []),  # each rank has a task of its own
])
def test_imbalance_between_ranks(eaves, shares, found):
    program = build(HERE / "ranks.c", "mpicc.openmpi -O2")
    result = eaves.record(program, *shares, launcher=OPEN_MPI.mpirun(2))
    rows = [row for row in result.view("advice") if row["rule"] == "imbalance"]
    assert [row["name"] for row in rows] == found
    assert all("rank 1 ran 75.0%" in row["evidence"] for row in rows)
