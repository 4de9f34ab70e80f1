"""Fixtures for every end-to-end test. All else is imported from the package `harness`."""

import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import Eaves  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--seeds", default="200", metavar="[FIRST:]END",
                     help="which random programs to run")
    parser.addoption("--every-build", action="store_true",
                     help="single-step every build of each test program, which takes minutes")


@pytest.fixture
def eaves(tmp_path):
    """The built `eaves`, working in a folder of this test's own."""
    return Eaves(tmp_path)


@pytest.fixture
def public():
    """A folder that any user can reach and write, as pytest's own are not."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o1777)
        yield Path(name)
