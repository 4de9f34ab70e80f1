"""Builds the programs of this folder against include/."""

import hashlib
from pathlib import Path

from harness import build

HERE = Path(__file__).parent
INCLUDE = HERE.parents[1] / "include"


def marked(source: str, compiler: str, flags: str = "") -> Path:
    # The cache of builds does not look into include/, so its contents go into the flags.
    version = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(INCLUDE.iterdir())))
    return build(HERE / source, f"{compiler} '-I{INCLUDE}' -DV{version.hexdigest()[:8]} {flags}")


def regions(result) -> dict[str, tuple[int, int]]:
    """Entries and FLOPs, by name."""
    return {row["name"].removeprefix("[region ")[:-1]: (row["calls"], row["total_flop"])
            for row in result.functions() if row["module"] == "[regions]"}


def notes(result) -> str:
    return "\n".join(result.summary["notes"])
