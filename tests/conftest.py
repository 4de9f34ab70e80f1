"""Fixtures for every end-to-end test. All else is imported from the package `harness`."""

import pytest

pytest.register_assert_rewrite("harness")

from harness import Eaves  # noqa: E402


@pytest.fixture
def eaves(tmp_path):
    """The built `eaves`, working in a folder of this test's own."""
    return Eaves(tmp_path)
