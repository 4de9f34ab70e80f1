"""Compiles a program once, and again only when its source, headers, flags or compiler change."""

import fcntl
import hashlib
import os
import shlex
import shutil
from pathlib import Path

from .paths import CACHE, PROGRAMS
from .process import run

HEADERS = PROGRAMS / "include"


def build(source: Path, command: str = "gcc -O2", name: str | None = None) -> Path:
    """Returns the file that `command`, a compiler and its flags, makes of `source`.

    Debug information is on unless the flags say -g0. The file is shared: copy it to change it.
    """
    compiler, *flags = shlex.split(command)
    installed = shutil.which(compiler)
    assert installed, f"{compiler} is not installed; ./check installs what the tests need"

    recipe = (str(source), command, name, os.stat(installed).st_mtime)
    digest = hashlib.sha256(repr(recipe).encode())
    inputs = [source, *sorted({*HEADERS.iterdir(), *source.parent.glob("*.h")})]
    for path in inputs:
        digest.update(path.read_bytes())
    folder = CACHE / "programs" / f"{source.stem}-{digest.hexdigest()[:12]}"
    output = folder / (name or source.stem)

    finished = folder / ".finished"
    folder.mkdir(parents=True, exist_ok=True)
    # Tests run side by side: a second link would replace the file under a test that runs it.
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # Eaves shows no source that is newer than its program, as after a checkout.
        edited = max(path.stat().st_mtime_ns for path in inputs)
        if not finished.exists() or output.stat().st_mtime_ns < edited:
            run([compiler, "-g", f"-I{HEADERS}", source, *flags, "-o", output], cwd=folder).ok()
            finished.touch()
    return output
