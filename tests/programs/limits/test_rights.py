"""Eaves needs no rights, and keeps what it writes from other users."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest

from harness import program

limits_address_space = pytest.mark.skipif("ASAN_OPTIONS" in os.environ,
                                          reason="ASan reserves terabytes of address space")


@limits_address_space
def test_run_works_without_rights_and_times_a_three_to_one_workload(eaves, public):
    for file in (eaves.binary, eaves.binary.with_name("eaves-engine"),
                 *program("time/shares").command()):
        Path(shutil.copy(file, public)).chmod(0o755)
    (public / "home").mkdir(mode=0o555)
    del eaves.environment["XDG_CACHE_HOME"]

    def confined(*arguments):
        return eaves.native(*program("limits/without_rights").command(), "./eaves", *arguments,
                            cwd=public, env={"HOME": public / "home", "TMPDIR": public}).ok()

    confined("run", "-o", "shares.eaves", "--", "./shares")

    report = confined("report", "shares.eaves", "--view", "bottom-up", "--format", "json")
    times = {row["name"]: row["total_time"] for row in json.loads(report.stdout)["rows"]}
    share = times["three_quarters"] / (times["three_quarters"] + times["one_quarter"])
    assert share == pytest.approx(0.75, abs=0.05)


@limits_address_space
def test_many_threads_fit_in_four_gigabytes_of_address_space(eaves):
    result = eaves.profile(*program("limits/many_threads").command(),
                           launcher=["prlimit", f"--as={4 << 30}"])
    assert result.function("work")["calls"] == 7 * 300


def test_captures_are_private_and_removed_afterwards(eaves, public):
    command = program("endings/waiting").command()
    with eaves.start(eaves.binary, "count", "-o", "private.eaves", "--", *command,
                     env={"TMPDIR": public}, umask=0) as process:
        process.read_line()
        modes = [stat.S_IMODE(path.stat().st_mode) for path in public.iterdir()]
        process.finish().ok()

    assert set(modes) == {0o700}
    assert [path for path in public.rglob("*") if not path.is_dir()] == []
