"""Interpreters and runtimes come from the PATH, or from the folders in EAVES_TEST_RUNTIMES."""

import os
import shutil

import pytest


@pytest.fixture
def runtime():
    def find(name):
        path = shutil.which(name, path=os.environ.get("EAVES_TEST_RUNTIMES", "") + ":/usr/bin")
        if not path:
            pytest.skip(f"no {name} in /usr/bin or in the folders of EAVES_TEST_RUNTIMES")
        return path
    return find
