"""Runs `eaves`, and runs programs with and without it under equal conditions."""

import itertools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .paths import CACHE, EAVES
from .process import Outcome, Process, run
from .result import Result

# The engine's fast paths: as shipped, off, and forced on all code. The last also takes the rare
# paths: data out of reach, and a code cache that keeps filling up.
MODES = {
    "default": {},
    "plain": {"EAVES_HOT_THRESHOLD": "0"},
    "eager": {"EAVES_HOT_THRESHOLD": "1"},
    "far": {"EAVES_HOT_THRESHOLD": "4", "EAVES_FORCE_FAR": "1", "EAVES_CACHE_KIB": "256"},
}

# Settings of the developer's that would change what a test measures.
FOREIGN_PREFIXES = ("EAVES", "OMP_", "GOMP_", "KMP_", "DEBUGINFOD_")


class Eaves:
    """Every method takes `env` (variables to add), `input`, `timeout` and Popen's options."""

    def __init__(self, folder: Path):
        self.folder = folder  # the working directory of all commands
        self.binary = EAVES
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith(FOREIGN_PREFIXES)}
        self.environment["XDG_CACHE_HOME"] = str(CACHE / "xdg")
        self.environment["EAVES_KEEP_ROOFS"] = "1"  # even if the machine was busy for them
        self._numbers = itertools.count(1)

    def __call__(self, *arguments: object, **options: Any) -> Outcome:
        """Runs `eaves ARGUMENTS`, whatever its exit status."""
        return self.native(self.binary, *arguments, **options)

    def native(self, *command: object, **options: Any) -> Outcome:
        """Runs any command, without Eaves."""
        return run(command, **self._options(**options))

    def start(self, *command: object, **options: Any) -> Process:
        """Starts any command, for a test that talks to it while it runs."""
        return Process(command, **self._options(**options))

    def result(self, path: Path | str) -> Result:
        return Result(self.folder / path, self)

    def record(self, *command: object, verb: str = "count", flags: Iterable[object] = (),
               launcher: Iterable[object] = (), **options: Any) -> Result:
        """Runs `LAUNCHER eaves VERB FLAGS -o RESULT -- COMMAND`, and checks the result's sums."""
        result = self.result(f"result-{next(self._numbers)}.eaves")
        result.outcome = self.native(*launcher, self.binary, verb, *flags, "-o", result.path, "--",
                                     *command, **options)
        assert result.path.exists(), f"no result: {result.outcome}"
        result.check_sums()
        return result

    def profile(self, *command: object, verb: str = "count", flags: Iterable[object] = (),
                launcher: Iterable[object] = (), status: int = 0, complete: bool = True,
                **options: Any) -> Result:
        """As record(), and checks that the output and exit status are those of a native run."""
        launcher = list(launcher)
        native = self.native(*launcher, *command, **options)
        assert native.status == status, f"the test is wrong even without Eaves: {native}"

        result = self.record(*command, verb=verb, flags=flags, launcher=launcher, **options)
        assert result.outcome.status == status, str(result.outcome)
        assert result.outcome.stdout == native.stdout, str(result.outcome)
        assert result.summary["exit_code"] == status
        assert result.summary["complete"] == complete, str(result.outcome)
        return result

    def _options(self, env: Mapping[str, object] = {}, **options: Any) -> dict[str, Any]:
        environment = self.environment | {name: str(value) for name, value in env.items()}
        return {"cwd": self.folder, "env": environment} | options
