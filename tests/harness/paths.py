"""Where things are. The variables EAVES_BUILD and EAVES name another build folder or binary."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
BUILD = Path(os.environ.get("EAVES_BUILD", ROOT / "build")).resolve()
EAVES = Path(os.environ.get("EAVES", BUILD / "bin" / "eaves")).resolve()

# Compiled programs and measured roofs, kept from one run of the tests to the next.
CACHE = BUILD / "test-cache"
