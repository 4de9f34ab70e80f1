"""Results of released format versions open whole, and show what their own release showed."""

import json
import tarfile
from pathlib import Path

import pytest

ARCHIVES = sorted(Path(__file__).parent.glob("version-*/*.tar.xz"))

# Figures that a later release has defined anew. CHANGELOG.md gives the reason for each.
REDEFINED = {"imbalance"}
REDEFINED_VIEWS = {"advice"}


def like(new, old):
    """What `new` has for the keys of `old`. A later release may add keys."""
    if isinstance(old, dict):
        return {key: old[key] if key in REDEFINED else like(new[key], old[key]) for key in old}
    if isinstance(old, list) and len(new) == len(old):
        return [like(*pair) for pair in zip(new, old)]
    return new


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_result_shows_the_same_figures(eaves, archive):
    with tarfile.open(archive) as files:
        files.extractall(eaves.folder)
    name = archive.name.removesuffix(".tar.xz")
    result = eaves.result(f"{name}.eaves")
    stored = {path: path.read_bytes() for path in result.path.iterdir()}

    views = sorted((eaves.folder / name).glob("*.json"))
    assert len(views) >= 6
    for view in views:
        then = json.loads(view.read_text())["rows"]
        if view.stem == "roofline":  # which no longer has MPI's functions
            then = [row for row in then if not row["name"].startswith("MPI_")]
        now = result.view(view.stem)
        assert view.stem in REDEFINED_VIEWS or like(now, then) == then, view.stem

    result.report("--format", "html", "-o", "page.html")
    eaves("compare", result.path, result.path).ok()
    assert {path: path.read_bytes() for path in stored} == stored
