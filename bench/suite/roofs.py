"""Eaves' roofs against likwid-bench, and against loops written to beat them."""

import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .options import Options
from .system import EAVES, has, output_of
from .table import Table
from .workloads import compile_program

GOAL = 0.95  # of the rival's rate

Key = tuple[str, str | None, int]  # a roof's name, precision and threads
Roofs = dict[Key, float]

LIKWID_WIDTHS = {"scalar": "", "128-bit": "_sse", "256-bit": "_avx", "512-bit": "_avx512"}


@dataclass(frozen=True)
class Rival:
    roof: Key
    kernel: str
    bytes: int  # of all threads together


def measure_roofs() -> Roofs:
    with tempfile.TemporaryDirectory() as cache:
        text = output_of([EAVES, "roofs", "--format=json"], env={"XDG_CACHE_HOME": cache})
    return {(row["name"], row["precision"], row["threads"]): row["value"]
            for row in json.loads(text)["rows"]}


def working_sets(threads: int) -> dict[str, int]:
    """Sizes as one would choose them by hand, from the kernel's figures instead of hwloc's."""
    size = {int((cache / "level").read_text()): int((cache / "size").read_text()[:-2]) * 1024
            for cache in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*")
            if (cache / "type").read_text().strip() != "Instruction"}
    return {"L1": threads * size[1] * 3 // 4, "L2": threads * size[2] // 2,
            "L3": max(size.get(3, 0) // 4, threads * size[2] * 3 // 2),
            "DRAM": max(16 * max(size.values()), threads << 26)}


def kernels_for(name: str, precision: str | None) -> list[str]:
    if precision is None:
        wide = "_avx512" if has("avx512f") else "_avx"
        kernels = [f"load{wide}", f"copy{wide}", f"update{wide}", f"daxpy{wide}_fma"]
        return kernels + [f"copy_mem{wide}", f"stream_mem{wide}_fma"] * (name == "DRAM")
    width, operation = name.split()
    suffix = ("_sp" if precision == "SP" else "") + LIKWID_WIDTHS[width]
    # Its narrow peak kernels have multiplies beside adds, and no FMA.
    peak = f"peakflops{suffix}" + "_fma" * suffix.endswith(("avx", "avx512"))
    return {"add": [f"sum{suffix}"], "FMA": [peak]}.get(operation, [])


def rivals_of(roofs: Roofs) -> Iterator[Rival]:
    for key in roofs:
        name, precision, threads = key
        for kernel in kernels_for(name, precision):
            yield Rival(key, kernel, working_sets(threads)["L1" if precision else name])


def likwid_rate(rival: Rival, roof: float, seconds: float) -> float:
    _, precision, threads = rival.roof
    # About how many FLOPs or bytes an iteration has for each byte of data.
    intensity = 3 if rival.kernel.startswith("peak") else 0.2 if precision else 1
    iterations = max(2, round(seconds * roof * 1e9 / (intensity * rival.bytes)))
    text = output_of(["likwid-bench", "-t", rival.kernel, "-i", str(iterations),
                      "-W", f"N:{rival.bytes // 1000}kB:{threads}"])
    unit = "MFlops/s" if precision else "MByte/s"
    return float(re.findall(rf"^{unit}:\s+(\S+)", text, re.M)[0]) / 1e3


def attempts(roofs: Roofs, length: float) -> Iterator[tuple[Key, str, float]]:
    program = compile_program("peaks.c", *["-mavx512f"] * has("avx512f"))
    width = "512-bit" if has("avx512f") else "256-bit"
    rates = dict(line.split() for line in
                 output_of([program, str(max(1, round(1000 * length)))]).splitlines())
    top = max((key for key in roofs if key[1:] == ("DP", 1)), key=roofs.__getitem__)
    yield (f"{width} add", "DP", 1), "more accumulators", float(rates["add"])
    yield (f"{width} FMA", "DP", 1), "more accumulators", float(rates["FMA"])
    yield top, "FMAs beside adds", float(rates["FMA+add"])


def main(options: Options) -> bool:
    # A user gets one measurement of the roofs, so their worst faces each rival's best.
    ours: Roofs = {}
    theirs: dict[Key, dict[str, float]] = {}
    for _ in range(options.repeats):
        roofs = measure_roofs()
        ours |= {key: min(value, ours.get(key, value)) for key, value in roofs.items()}
        rates = [(rival.roof, rival.kernel,
                  likwid_rate(rival, roofs[rival.roof], 0.25 * options.length))
                 for rival in rivals_of(roofs)]
        for key, rival, rate in [*rates, *attempts(roofs, options.length)]:
            best = theirs.setdefault(key, {})
            best[rival] = max(rate, best.get(rival, 0))

    table = Table(f"GFLOP/s or GB/s: the worst of {options.repeats} measurements of each roof, and "
                  "the best of as many runs of each rival.",
                  "roof, rival", "threads", "Eaves", "rival", "ratio", "goal", first_width=44)
    met = True
    for key, roof in ours.items():
        name, precision, threads = key
        for rival, rate in theirs.get(key, {}).items():
            met &= roof >= GOAL * rate
            table.row(f"{precision or ''} {name}, {rival}".strip(), str(threads), f"{roof:.1f}",
                      f"{rate:.1f}", f"{roof / rate:.0%}",
                      "met" if roof >= GOAL * rate else f"under {GOAL:.0%}")
    return met
