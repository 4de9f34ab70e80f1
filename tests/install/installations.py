"""Eaves as each kind of installation leaves it, and a user without root to run it."""

import os
import re
import shutil
from pathlib import Path

from harness import Eaves, run
from harness.paths import BUILD, CACHE

AWKWARD = "données d'été: 2"
NOBODY = 65534


def install(kind, packages, folder):
    """Returns the prefix. The folder `packages` is filled at the first need."""
    if kind == "cmake":
        run(["cmake", "--install", BUILD, "--prefix", folder / "first"]).ok()
        return (folder / "first").rename(folder / AWKWARD)
    (folder / AWKWARD).mkdir()
    if kind == "deb":
        run(["dpkg-deb", "--extract", package(packages, "deb"), folder / AWKWARD]).ok()
    else:
        run(["tar", "-C", folder / AWKWARD, "-xf", package(packages, "tar.gz")]).ok()
    (prefix,) = (folder / AWKWARD).iterdir()
    return prefix


def package(folder, extension):
    if not any(folder.iterdir()):
        run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder]).ok()
    (path,) = folder.glob(f"eaves*.{extension}")
    return path


def needed_libraries(path):
    return re.findall(r"\(NEEDED\).*\[(.*)\]", run(["readelf", "--dynamic", path]).ok().stdout)


class User(Eaves):
    """Runs everything without root, in a home of its own, with the roofs already measured."""

    def __init__(self, home: Path, prefix: Path):
        super().__init__(home)
        self.binary = prefix / "bin/eaves"
        (home / "tmp").mkdir(parents=True)
        # Another test may be writing there, under a hidden name that is soon gone.
        shutil.copytree(CACHE / "xdg/eaves", home / ".cache/eaves",
                        ignore=shutil.ignore_patterns(".*"))
        self.environment = {"PATH": os.defpath, "HOME": str(home), "TMPDIR": str(home / "tmp"),
                            "LANG": "C.UTF-8"}
        if os.geteuid() == 0:
            run(["chown", "-R", f"{NOBODY}:{NOBODY}", home]).ok()

    def _options(self, **options):
        identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        return super()._options(**options) | (identity if os.geteuid() == 0 else {})
