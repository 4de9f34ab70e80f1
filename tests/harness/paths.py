"""Where things are. The variable EAVES names another binary to test than build/bin/eaves."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
EAVES = Path(os.environ.get("EAVES", ROOT / "build" / "bin" / "eaves")).resolve()

# Compiled programs and measured roofs, kept from one run of the tests to the next.
CACHE = ROOT / "build" / "test-cache"
