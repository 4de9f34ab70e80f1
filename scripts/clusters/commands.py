"""Runs commands, and says what went wrong."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HOME = ROOT / "build/clusters"
PATIENCE_S = int(os.environ.get("EAVES_TEST_TIMEOUT", 300))


class Failure(Exception):
    pass


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failure(otherwise)


def shell(command: str, folder: Path, *arguments: object, patience_s: int = PATIENCE_S) -> str:
    """Returns all that the command printed."""
    done = subprocess.run(["timeout", "--kill-after=10", str(patience_s), "bash", "-ec", command,
                           "bash", *map(str, arguments)],
                          cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace")
    expect(done.returncode == 0,
           f"`{command}` ended with status {done.returncode}\n{done.stdout[-2000:]}")
    return done.stdout


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        expect(time.monotonic() < deadline, f"gave up waiting until {what}")
        time.sleep(0.25)
