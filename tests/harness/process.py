"""Child processes that cannot outlive their test.

Each gets a session of its own, so a time-out ends that process group and nothing else.
"""

import contextlib
import os
import select
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import pytest

# Only a hang should reach this, however busy the machine is.
TIMEOUT_S = float(os.environ.get("EAVES_TEST_TIMEOUT", 180))


@dataclass(frozen=True)
class Outcome:
    command: str
    status: int  # as a shell gives it: 128 + N after signal N
    stdout: str
    stderr: str

    def __str__(self) -> str:
        return f"`{self.command}` ended with status {self.status}\n{self.stderr[-4000:]}"

    def ok(self) -> "Outcome":
        assert self.status == 0, str(self)
        return self


class Process(subprocess.Popen[str]):
    """A running command, for use in a `with` statement. Options are those of Popen."""

    def __init__(self, command: Iterable[object], **options: Any):
        words = [str(word) for word in command]
        self.command = shlex.join(words)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        super().__init__(words, start_new_session=True, encoding="utf-8",
                         errors="surrogateescape", **(pipes | options))

    def read_line(self) -> str:
        """Waits for the next line of output, and leaves all that follows it for finish()."""
        assert self.stdout
        line = b""
        while not line.endswith(b"\n"):
            assert select.select([self.stdout], [], [], TIMEOUT_S)[0], f"`{self.command}` is silent"
            byte = os.read(self.stdout.fileno(), 1)
            assert byte, f"the output ended early: {self.finish()}"
            line += byte
        return line.decode().rstrip("\n")

    def finish(self, input: str | None = None, timeout: float = TIMEOUT_S) -> Outcome:
        try:
            stdout, stderr = self.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            message = f"`{self.command}` did not end within {timeout:g} s"
            raise pytest.fail.Exception(message, pytrace=False) from None
        status = self.returncode if self.returncode >= 0 else 128 - self.returncode
        return Outcome(self.command, status, stdout or "", stderr or "")

    def __exit__(self, *error: Any) -> None:
        # Once the leader has been waited for, its id may belong to somebody else.
        if self.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        super().__exit__(*error)


def run(command: Iterable[object], input: str | None = None, timeout: float = TIMEOUT_S,
        **options: Any) -> Outcome:
    with Process(command, **options) as process:
        return process.finish(input, timeout)


def refusal(outcome: Outcome, status: int = 125) -> str:
    """The one line with which Eaves gave up."""
    assert (outcome.status, outcome.stdout) == (status, ""), str(outcome)
    (line,) = outcome.stderr.splitlines()
    assert line.startswith("eaves: ")
    return line


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.01)
