"""`eaves roofs`. How high the roofs are is for `bench/run roofs`, as it depends on the load."""

import csv
import json
import os
import pty
from contextlib import suppress

import pytest

from harness import ROOT, build, refusal
from harness.machine import cpu_features
from harness.paths import BUILD

KERNELS = BUILD / "tests" / "roof_kernels" / "roof_kernels"


def roofs(eaves, *arguments, **options):
    report = json.loads(eaves("roofs", "--format", "json", *arguments, **options).ok().stdout)
    assert report["view"] == "roofs"
    return report["rows"]


def test_every_roof_of_this_cpu_is_there_for_one_thread_and_for_all(eaves):
    flags = cpu_features()
    widths = ["scalar", "128-bit"] + ["256-bit"] * ("avx" in flags)
    widths += ["512-bit"] * ("avx512f" in flags)
    expected = {("compute", f"{width} {operation}", precision) for width in widths
                for operation in ("add", "FMA" if "fma" in flags else "multiply+add")
                for precision in ("DP", "SP")}
    expected |= {("memory", level, None) for level in ("L1", "L2", "DRAM")}

    rows = roofs(eaves)
    counts = sorted({row["threads"] for row in rows})
    assert counts[0] == 1 and len(counts) <= 2 and counts[-1] <= len(os.sched_getaffinity(0))
    for threads in counts:
        found = [(row["kind"], row["name"], row["precision"])
                 for row in rows if row["threads"] == threads]
        assert len(found) == len(set(found))
        assert expected <= set(found)
        assert all(name == "L3" or name.endswith("FMA+add") for _, name, _ in set(found) - expected)
    assert all(row["value"] > 0 and 0 <= row["spread"] <= 1 for row in rows)


def test_the_formats_agree_and_come_from_the_cache(eaves):
    rows = roofs(eaves)
    outcome = eaves("roofs", "--format", "csv").ok()
    assert "measuring" not in outcome.stderr
    assert [(row["name"], float(row["value"])) for row in csv.DictReader(outcome.stdout.split("\n"))
            ] == [(row["name"], pytest.approx(row["value"])) for row in rows]

    text = eaves("roofs").ok().stdout
    for words in ("GFLOP/s", "GB/s", "1 thread", "Spread", "DP scalar add", "DRAM"):
        assert words in text
    assert "eaves run" in text.splitlines()[-1]


def test_threads_selects_one_count(eaves):
    assert roofs(eaves, "--threads", 1) == [row for row in roofs(eaves) if row["threads"] == 1]


@pytest.mark.parametrize("threads", ["100000", "-1", "many"])
def test_an_impossible_thread_count_is_refused_in_one_line(eaves, threads):
    assert "threads" in refusal(eaves("roofs", "--threads", threads))


def test_a_first_measurement_on_one_cpu_without_a_writable_home(eaves, tmp_path):
    (tmp_path / "not-a-folder").touch()
    options = {"env": {"XDG_CACHE_HOME": tmp_path / "not-a-folder", "TMPDIR": tmp_path},
               "preexec_fn": lambda: os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})}
    screen, terminal = pty.openpty()
    shown = b""
    with eaves.start(eaves.binary, "roofs", "--format=json", stderr=terminal, **options) as first:
        os.close(terminal)
        with suppress(OSError), open(screen, "rb", buffering=0) as output:  # EIO once it is closed
            while text := output.read(4096):
                shown += text
        rows = json.loads(first.finish().ok().stdout)["rows"]

    assert shown.count(b"% measuring") > 2, "no progress bar"
    assert {row["threads"] for row in rows} == {1}
    assert roofs(eaves, **options) == rows


def test_the_kernels_do_the_work_that_they_declare(eaves):
    declared = [tuple(map(int, line.split()))
                for line in eaves.native(KERNELS).ok().stdout.splitlines()]
    assert any(flop for flop, _ in declared) and any(moved for _, moved in declared)

    passes = 2000  # more than the bytes that a kernel moves outside its loop
    for index, (flop, moved) in enumerate(declared):
        eaves("count", "-o", f"{index}.eaves", "--", KERNELS, index, passes).ok()
        (kernel,) = [row for row in eaves.result(f"{index}.eaves").functions()
                     if row["module"] == "[generated]"]
        assert (kernel["self_flop"], kernel["self_bytes"] // passes) == (passes * flop, moved)


def test_a_loop_is_judged_against_the_roofs_for_its_own_threads(eaves):
    if max(row["threads"] for row in roofs(eaves)) < 2:
        pytest.skip("needs two cores")
    heights = {threads: [pytest.approx(row["value"]) for row in roofs(eaves, "--threads", threads)]
               for threads in (1, 2)}
    program = build(ROOT / "tests" / "roof_kernels" / "one_and_two.c", "gcc -O2 -pthread")
    dots = {row["function"]: row for row in eaves.record(program, verb="run").view("roofline")}
    assert dots["alone"]["roof_gflops"] in heights[1]
    assert dots["together"]["roof_gflops"] in heights[2]
