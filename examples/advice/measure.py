#!/usr/bin/python3
"""Measures each slow example beside its fixed twin, and prints a table of the speed-ups."""

import argparse
import json
import os
import re
import resource
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
EAVES = os.environ.get("EAVES", str(HERE.parents[1] / "build" / "bin" / "eaves"))
TRACED_RULES = {"branches", "constant-stride", "false-sharing", "memory-latency", "page-faults",
                "set-conflicts"}


class Pair(NamedTuple):
    rule: str
    source: Path
    slow: str  # a compiler and its flags
    fixed: str

    @property
    def eaves_flags(self) -> list[str]:
        return ["--access=light"] if self.rule in TRACED_RULES else []


def pairs() -> list[Pair]:
    pattern = re.compile(r"^// (\S+) slow: (.*)\n// \1 fixed: (.*)$", re.MULTILINE)
    return [Pair(rule, source, slow, fixed) for source in sorted(HERE.glob("*.c"))
            for rule, slow, fixed in pattern.findall(source.read_text())]


def build(source: Path, command: str, program: Path) -> Path:
    compiler, *flags = shlex.split(command)
    subprocess.run([compiler, "-g", source, *flags, "-o", program], check=True)
    return program


def seconds_of(program: Path, threaded: bool) -> float:
    """CPU time, which other work on the machine disturbs least; of threads, wall time."""
    def clock() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.monotonic() if threaded else usage.ru_utime + usage.ru_stime

    start = clock()
    subprocess.run([program], stdout=subprocess.DEVNULL, check=True)
    return clock() - start


def estimate_of(pair: Pair, program: Path) -> str:
    """The speed-up that the advice holds out for the code that it is about."""
    result = program.with_suffix(".eaves")
    subprocess.run([EAVES, "run", *pair.eaves_flags, "-o", result, "--", program],
                   capture_output=True, check=True)
    report = subprocess.check_output([EAVES, "report", result, "--view=advice", "--format=json"])
    for row in json.loads(report)["rows"]:
        if row["rule"] == pair.rule and row["possible_gain"]:
            return f"{row['time'] / (row['time'] - row['possible_gain']):.1f}x"
    return "none"


def table_row(pair: Pair, folder: Path, repeats: int) -> str:
    slow = build(pair.source, pair.slow, folder / f"{pair.rule}-slow")
    fixed = build(pair.source, pair.fixed, folder / f"{pair.rule}-fixed")
    threaded = "-fopenmp" in pair.slow.split()
    ratios = [seconds_of(slow, threaded) / seconds_of(fixed, threaded) for _ in range(repeats)]
    return (f"| `{pair.rule}` | {estimate_of(pair, slow)} | {statistics.median(ratios):.1f}x "
            f"| {min(ratios):.1f} to {max(ratios):.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", nargs="*", metavar="RULE", help="only these")
    parser.add_argument("-r", "--repeats", type=int, default=5)
    options = parser.parse_args()
    known = {pair.rule: pair for pair in pairs()}
    if not known.keys() >= set(options.rules):
        parser.error(f"the rules are {', '.join(known)}")

    print("| Rule | Estimated | Measured | Range |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for rule in options.rules or known:
            print(table_row(known[rule], Path(folder), options.repeats), flush=True)


if __name__ == "__main__":
    main()
