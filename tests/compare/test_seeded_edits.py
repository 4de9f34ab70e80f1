"""Holds the partners of loops, calls and accesses against edits whose true partners are known."""

import json
import random

import pytest

from edits import Editor, Source
from harness import ROOT, Eaves

SEEDS = range(8)
FLAGS = ["-O1", "-O2", "-O3", "-O3 -funroll-loops -ffast-math", "-O2 -fno-inline"]
ORIGINAL = (ROOT / "examples" / "poisson.c").read_text().replace(
    "side = 768", "side = 40").replace("clouds = 400, steps = 1000", "clouds = 9, steps = 11")


def record(eaves, name, source, flags):
    folder = eaves.folder / name
    folder.mkdir()
    (folder / "program.c").write_text(source.text)
    eaves.native("gcc", "-g", "-fopenmp-simd", *flags.split(), folder / "program.c", "-lm", "-o",
                 folder / "program").ok()
    eaves("run", "--access=exact", "-o", f"{name}.eaves", "--", folder / "program").ok()


@pytest.fixture(scope="module")
def eaves(tmp_path_factory):
    eaves = Eaves(tmp_path_factory.mktemp("edits"))
    record(eaves, "original", Source.of(ORIGINAL), "-O2")
    return eaves


def partners(eaves, name, source, view, count):
    """A's and B's row of each pair in the program's own file. `count` is a key of the view."""
    def rows(operation):
        renames = [f"--map={old}={new}" for old, new in source.renames.items() if ran(new)]
        outcome = eaves("compare", "original.eaves", f"{name}.eaves", "--view", view, "--op",
                        operation, "--format=json", *renames)
        return json.loads(outcome.ok().stdout)["rows"]

    def ran(function):
        return eaves("report", f"{name}.eaves", "--view=bottom-up", "--of", function).status == 0

    return [(a, b) for a, b in zip(rows("A"), rows("B"), strict=True)
            if a[count] != "A missing" and b[count] != "B missing"
            and (a.get("call_file") or a["file"] or "").endswith("program.c")]


def running_loops(eaves, name, source):
    return {source.loop_origin(row["line"])
            for row in eaves.result(f"{name}.eaves").view("bottom-up")
            if row["kind"] == "loop" and (row["file"] or "").endswith("program.c")}


@pytest.mark.parametrize("seed", SEEDS)
def test_no_partner_is_wrong_and_the_rest_are_found(eaves, seed):
    old, new = Source.of(ORIGINAL), Editor(ORIGINAL, seed).edited(4)
    name, flags = f"seed{seed}", random.Random(seed).choice(FLAGS)
    record(eaves, name, new, flags)

    loops = [(a["line"], b["line"]) for a, b in partners(eaves, name, new, "bottom-up", "calls")
             if a["kind"] == "loop"]
    calls = [(a, b) for a, b in partners(eaves, name, new, "top-down", "calls") if a["call_line"]]
    accesses = partners(eaves, name, new, "access", "count")
    assert [(a, b) for a, b in loops if old.loop_origin(a) != new.loop_origin(b)] == [], new.text
    for a, b in calls:
        # gcc books a call that it made up, such as `sincos`, to any line near by.
        callee = a["name"].split(";")[0]
        if callee + "(" in old.lines[a["call_line"] - 1].text:
            assert a["call_line"] == new.origin(b["call_line"]), new.text
    for a, b in accesses:
        assert (a["line"], a["access"], a["variable"]) \
            == (new.origin(b["line"]), b["access"], b["variable"]), new.text

    # Pairing nothing would pass the above, so each loop that runs in both must have a partner.
    in_both = running_loops(eaves, "original", old) & running_loops(eaves, name, new)
    assert {old.loop_origin(a) for a, _ in loops} >= in_both - {None}, new.text
    assert calls and accesses
