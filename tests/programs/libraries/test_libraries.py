"""Other people's code, whose work is known from its own report or from the algorithm."""

import os
import re
import sys

import pytest

from harness import program, require_cpu

N = 1200
NUMPY = f"import numpy; a = numpy.full(({N}, {N}), 2.0); print(int((a @ a.copy())[-1, -1]))"


@pytest.mark.parametrize("kernel, feature", [
    ("peakflops_avx_fma", "fma"), ("peakflops_avx512_fma", "avx512f"),
])
def test_likwid_bench_prints_the_count_of_its_kernels_loop(eaves, kernel, feature):
    require_cpu(feature)
    result = eaves.record("likwid-bench", "-t", kernel, "-W", "N:24kB:1", "-i", 10_000, verb="run")
    printed = int(re.search(r"Number of Flops:\s+(\d+)", result.outcome.ok().stdout)[1])

    assert printed <= result.summary["flop"] <= printed + 100
    loops = [row["self_flop"] for row in result.view("bottom-up") if row["kind"] == "loop"]
    assert max(loops) == printed


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("caller", ["C", "numpy"])
def test_dgemm_counts_two_n_cubed_and_is_on_the_roofline(eaves, caller, threads):
    if len(os.sched_getaffinity(0)) < threads:
        pytest.skip("OpenBLAS starts no more threads than there are CPUs")
    command = ([*program("libraries/dgemm").command(), N] if caller == "C"
               else [sys.executable, "-c", NUMPY])
    result = eaves.profile(*command, verb="run", env={"OPENBLAS_NUM_THREADS": threads})

    assert result.outcome.stdout == f"{4 * N}\n"
    assert result.summary["flop_dp"] == pytest.approx(2 * N**3, rel=0.01)
    assert result.function("cblas_dgemm")["total_flop"] == pytest.approx(2 * N**3, rel=0.01)
    shares = result.view("balance", "--of", "cblas_dgemm")
    assert len([row for row in shares if row["total_bytes"] > N**2]) == threads
    kernel = max(result.view("roofline"), key=lambda row: row["flop"])
    assert kernel["flop"] > N**3 / 2
    assert kernel["gflops"] > 0 and kernel["intensity"] > 0 and kernel["roof"]
