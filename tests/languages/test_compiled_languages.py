"""A kernel of 3,000 FLOPs a call shows them under its own name, in each language with a JIT.

These take a minute together, so they run only where EAVES_TEST_RUNTIMES is set.
"""

import os
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CALLS = 20_000

pytestmark = pytest.mark.skipif("EAVES_TEST_RUNTIMES" not in os.environ,
                                reason="EAVES_TEST_RUNTIMES is not set")


def flop_of(result, name):
    return max(row["total_flop"] for row in result.functions(name))


def test_numba(eaves, runtime):
    python = Path(runtime("numba")).with_name("python")
    result = eaves.record(python, HERE / "kernel.py", CALLS, verb="run", timeout=300)
    kernel = result.function("axpy_sum")
    assert (kernel["calls"], kernel["self_flop"]) == (CALLS, 3000 * CALLS)
    assert any(row["function"] == "axpy_sum" for row in result.view("roofline"))


def test_julia(eaves, runtime):
    result = eaves.record(runtime("julia"), HERE / "kernel.jl", CALLS, timeout=300)
    assert flop_of(result, "axpy_sum") == 3000 * CALLS


# The first calls are interpreted, and so have their FLOPs elsewhere.
def test_node(eaves, runtime):
    command = [runtime("node"), HERE / "kernel.js", CALLS]
    assert "--perf-prof" in eaves.record(*command).outcome.stderr
    result = eaves.record(command[0], "--perf-prof", "--no-turbo-inlining", *command[1:])
    assert 0.5 < flop_of(result, "axpySum") / (3000 * CALLS) <= 1.01


def test_java(eaves, runtime):
    eaves.native(runtime("javac"), "-d", ".", HERE / "Kernel.java").ok()
    result = eaves.record(runtime("java"), "-XX:+UnlockDiagnosticVMOptions",
                          "-XX:+DumpPerfMapAtExit", "Kernel", 10 * CALLS, timeout=300)
    assert 0.5 < flop_of(result, "Kernel.axpySum") / (30_000 * CALLS) <= 1
