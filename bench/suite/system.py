"""Where things are, and what this machine has."""

import functools
import os
import subprocess
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1]
ROOT = BENCH.parent
BUILD = ROOT / "build" / "bench"
EAVES = Path(os.environ.get("EAVES", ROOT / "build" / "bin" / "eaves")).resolve()

Command = list[str | Path]


class Failure(Exception):
    """A command failed, or changed its result."""


def output_of(command: Command, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), text=True,
                          errors="replace", stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode != 0:
        raise Failure(f"status {done.returncode} from {' '.join(map(str, command))}\n"
                      + done.stderr[-1000:])
    return done.stdout


@functools.cache
def cpu_info(key: str) -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        name, _, value = line.partition(":")
        if name.strip() == key:
            return value.strip()
    return ""


def has(cpu_flag: str) -> bool:
    return cpu_flag in cpu_info("flags").split()


def describe() -> str:
    return (f"{cpu_info('model name')} (family {cpu_info('cpu family')}, model "
            f"{cpu_info('model')}), {len(os.sched_getaffinity(0))} CPUs, "
            f"load {os.getloadavg()[0]:.1f}")
