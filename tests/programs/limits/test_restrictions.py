"""A program that is restricted, by itself or by a sanitizer, runs as natively and is counted."""

import os
import shutil
from pathlib import Path

import pytest

from harness import build, program

WORK = 10_000


def restricts_itself():
    return program("limits/restricts_itself").command()[0]


@pytest.mark.parametrize("way", ["descriptors", "no-descriptors", "file-size"])
def test_threads_children_and_images_count_under_a_limit(eaves, way):
    result = eaves.profile(restricts_itself(), way)
    assert result.summary["flop"] == 3 * WORK


def test_a_hard_limit_on_descriptors_may_be_inherited(eaves):
    result = eaves.profile(restricts_itself(), "inherited-descriptors",
                           launcher=["prlimit", "--nofile=64"])
    assert result.summary["flop"] == 3 * WORK


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")
def test_they_count_after_a_change_of_user(eaves, public):
    # The new user can reach neither this copy of Eaves nor the captures.
    private = public / "private"
    private.mkdir(mode=0o700)
    shutil.copy(eaves.binary.with_name("eaves-engine"), private)
    eaves.binary = Path(shutil.copy(eaves.binary, private))
    result = eaves.profile(shutil.copy(restricts_itself(), public), "user", env={"TMPDIR": private})
    assert result.summary["flop"] == 3 * WORK


def test_a_native_child_gets_its_limits_from_the_kernel(eaves, public):
    if os.geteuid() != 0:
        pytest.skip("only root can make a program that runs as another user")
    shell = Path(shutil.copy("/bin/sh", public))
    os.chown(shell, 65534, 65534)
    shell.chmod(0o4755)
    script = 'ulimit -v 500000; ulimit -n 40; "$0" -c "ulimit -Hv; ulimit -Sv; ulimit -Hn"'
    result = eaves.record("sh", "-c", script, shell)
    assert result.outcome.ok().stdout == "500000\n500000\n40\n"
    assert "ran natively" in result.summary["notes"][0]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_thread_sanitizer(eaves, compiler):
    binary = build(Path(__file__).with_name("thread_sanitizer.c"),
                   f"{compiler} -O1 -fsanitize=thread")
    if eaves.native(binary).status != 0:
        pytest.skip("this ThreadSanitizer does not run on this kernel")
    assert eaves.profile(binary).function("work")["self_flop"] == 40 * WORK
