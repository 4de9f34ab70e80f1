"""Each loop gets the verdict, type, distance and variable that its source implies.

A loop's first line ends in `@ VERDICT [TYPE DISTANCE VARIABLE] [KEY=VALUE ...]`. The variable
`@block` is the heap block that is allocated on the line which ends so.
"""

import re
from pathlib import Path

import pytest

from harness import build

HERE = Path(__file__).parent
LEVELS = ["-O1", "-O3 -march=native -funroll-loops"]
BUILDS = [("loops.c", "gcc"), ("loops.c", "clang"), ("loops.cpp", "g++"), ("loops.cpp", "clang++"),
          ("loops.f90", "gfortran -fno-inline")]


def expectations(source):
    lines = list(enumerate(source.read_text().splitlines(), 1))
    block = next((number for number, text in lines if text.endswith("// @block")), None)
    for number, text in lines:
        if mark := re.search(r"(?://|!) @ (.*)", text):
            words = mark[1].replace("@block", f"{source.name}:{block}").split()
            plain = [word for word in words if "=" not in word] + ["None"] * 3
            wanted = dict(zip(["verdict", "type", "distance", "variable"], plain))
            yield number, wanted | dict(word.split("=") for word in words if "=" in word)


def faults_of(result, source):
    """A loop that a compiler has split has several rows, of which the busiest counts."""
    rows = [row for row in result.view("dependencies") if row["file"] == str(source)]
    for line, wanted in expectations(source):
        row = max((row for row in rows if row["line"] == line), default={},
                  key=lambda row: row["iterations"])
        found = {key: str(row.get(key)).removeprefix("heap block from ") for key in wanted}
        if found != wanted:
            yield f"line {line} in {row.get('function')}: {found} {row.get('doubt')}, not {wanted}"


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("name, compiler", BUILDS)
def test_exact(eaves, name, compiler, level):
    program = build(HERE / name, f"{compiler} {level} -lm")
    result = eaves.profile(program, verb="run", flags=["--access=exact"])
    assert "\n".join(faults_of(result, HERE / name)) == ""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_other_levels(eaves, level):
    program = build(HERE / "loops.c", f"gcc {level} -lm")
    result = eaves.record(program, verb="run", flags=["--access=exact"])
    assert "\n".join(faults_of(result, HERE / "loops.c")) == ""
