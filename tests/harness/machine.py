"""What this machine can run."""

import functools
import re
from pathlib import Path

import pytest


@functools.cache
def cpu_features() -> frozenset[str]:
    flags = re.findall(r"^flags\s*:(.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return frozenset(flags[0].split())


def require_cpu(*features: str) -> None:
    """Skips the test unless the CPU has all features, named as in /proc/cpuinfo."""
    missing = sorted(set(features) - cpu_features())
    if missing:
        pytest.skip(f"this CPU lacks {', '.join(missing)}")
