"""Reads the header comment of a test program. docs/contributing.md describes the notation."""

import functools
import itertools
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from .compiler import build
from .machine import require_cpu
from .paths import PROGRAMS

DEFAULT_BUILDS = {
    ".c": "gcc -O2",
    ".cpp": "g++ -O2",
    ".F90": "gfortran -O2",
    ".S": "gcc -nostdlib -static",
}

COMMENT = re.compile(r"(?://|!)(.*)")
SETTING = re.compile(r" (build|library|needs|args|env|exit|complete|oracle|driver): (.*)")
EXPECTATION = re.compile(r" expect (.+?): (.*)")
CONSTANT = re.compile(r"^(?:#define|constexpr \w+) (\w+)(?: =)? (\d+)\b", re.MULTILINE)
MARK = re.compile(r"(?://|!) @(\w+)$")


@dataclass
class Spec:
    source: Path
    builds: list[str] = field(default_factory=list)  # one compiler command per variant
    libraries: list[str] = field(default_factory=list)  # likewise; their paths become arguments
    needs: list[str] = field(default_factory=list)
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    exit: int = 0
    complete: bool = True
    oracle: bool = False  # deterministic, one thread, and short enough to single-step
    driver: str | None = None  # the test file that runs it, where a header cannot say how
    expectations: list[tuple[str, str]] = field(default_factory=list)  # rows, and their values
    names: dict[str, int] = field(default_factory=dict)  # constants, and lines marked @name

    @property
    def name(self) -> str:
        return str(self.source.relative_to(PROGRAMS).with_suffix(""))

    def command(self, variant: str | None = None) -> list[str]:
        """Builds the program and returns its command line; skips the test if it cannot run here."""
        require_cpu(*self.needs)
        libraries = [build(self.source, f"{command} -shared -fPIC -DLIBRARY", f"lib{number}.so")
                     for number, command in enumerate(self.libraries, 1)]
        executable = build(self.source, variant or self.builds[0])
        return [str(word) for word in (executable, *libraries, *self.args)]


@functools.cache
def all_specs() -> list[Spec]:
    return [_read(path) for path in sorted(PROGRAMS.rglob("*")) if path.suffix in DEFAULT_BUILDS]


def program(name: str) -> Spec:
    """The program of that name, such as "signals/nested"."""
    (spec,) = [spec for spec in all_specs() if spec.name == name]
    return spec


def _alternatives(text: str) -> list[str]:
    """Expands braces: "{a|b} c" stands for "a c" and "b c"."""
    parts = [part.split("|") for part in re.split(r"[{}]", text)]
    return [" ".join("".join(choice).split()) for choice in itertools.product(*parts)]


def _read(source: Path) -> Spec:
    text = source.read_text()
    spec = Spec(source, names={name: int(value) for name, value in CONSTANT.findall(text)})
    lines = text.splitlines()
    for number, line in enumerate(lines, 1):
        if mark := MARK.search(line):
            spec.names[mark[1]] = number

    for line in lines:
        if not (comment := COMMENT.match(line)):
            break
        if expectation := EXPECTATION.fullmatch(comment[1]):
            spec.expectations.append((expectation[1], expectation[2]))
        elif setting := SETTING.fullmatch(comment[1]):
            _apply(spec, setting[1], setting[2])
        elif re.match(r" (expect |[a-z]+: )", comment[1]):
            raise ValueError(f"{source}: cannot read the header line {line!r}")
    spec.builds = spec.builds or [DEFAULT_BUILDS[source.suffix]]
    return spec


def _apply(spec: Spec, key: str, value: str) -> None:
    match key:
        case "build":
            spec.builds += _alternatives(value)
        case "library":
            spec.libraries += _alternatives(value)
        case "needs" | "args":
            getattr(spec, key).extend(shlex.split(value))
        case "env":
            spec.env.update(word.split("=", 1) for word in shlex.split(value))
        case "exit":
            spec.exit = int(value)
        case "complete" | "oracle":
            setattr(spec, key, {"yes": True, "no": False}[value])
        case "driver":
            spec.driver = value
