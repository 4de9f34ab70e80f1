"""Steps through a program and books each instruction to its function."""

import collections
import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .disassembly import LONGEST_INSTRUCTION, disassemble
from .rules import Rule, rule_of
from .symbols import PLT, Symbols
from .tracee import Tracee

SYS_MMAP, SYS_MPROTECT, SYS_MUNMAP, SYS_RSEQ = 9, 10, 11, 334
WINDOW_BYTES = 16384  # handed to objdump at a time


@dataclass
class Counts:
    instructions: int = 0
    flop: int = 0
    bytes: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.instructions + other.instructions, self.flop + other.flop,
                      self.bytes + other.bytes)


class Place(NamedTuple):
    module: str  # a file's name without its folder, or "" for generated code
    names: frozenset[str]  # of the function; none where it has no symbol


class Mapping(NamedTuple):
    start: int
    end: int
    offset: int
    path: str  # "" unless it is a file that the program cannot write to


@functools.cache
def _file(path: str, modified: float) -> tuple[Symbols, dict[int, str]]:
    """Its symbols, and the instructions decoded so far by their offset."""
    return Symbols(path), {}


class Stepper:
    def __init__(self, tracee: Tracee):
        self.tracee = tracee
        self.counts: dict[Place, Counts] = collections.defaultdict(Counts)
        self.mappings: list[Mapping] = []
        self.known: dict[int, tuple[Rule, Counts | None]] = {}

    def run(self) -> dict[Place, Counts]:
        tracee = self.tracee
        address: int | None = tracee.register("rip")
        counts = Counts()
        while address is not None:
            rule, own_counts = self.known.get(address) or self.learn(address)
            counts = own_counts or counts  # a PLT stub is a part of its caller
            counts.instructions += 1
            if rule.repeats:
                address = self.repeat(address, rule, counts)
                continue
            if rule.mask:
                active = rule.mask.active_lanes(tracee.mask_register(rule.mask.register))
                lanes = rule.mask.lanes
                counts.flop += rule.flop * active // lanes
                counts.bytes += rule.bytes * active // lanes if rule.masks_bytes else rule.bytes
            else:
                counts.flop += rule.flop
                counts.bytes += rule.bytes
            if rule.mnemonic == "syscall":
                self.before_system_call()
            address = tracee.step()
        return dict(self.counts)

    def repeat(self, start: int, rule: Rule, counts: Counts) -> int | None:
        before = self.tracee.register("rcx")
        while (address := self.tracee.step()) == start:
            pass
        counts.bytes += rule.bytes * (before - self.tracee.register("rcx"))
        return address

    def before_system_call(self) -> None:
        number = self.tracee.register("rax")
        if number == SYS_RSEQ:
            self.tracee.set_register("rax", -1)  # fails with ENOSYS, as it does under Eaves
        elif number in (SYS_MMAP, SYS_MPROTECT, SYS_MUNMAP):
            self.mappings.clear()
            self.known.clear()

    def learn(self, address: int) -> tuple[Rule, Counts | None]:
        mapping = self.mapping_at(address)
        if not mapping.path:  # may be rewritten at any time, so it is read each time
            text = disassemble(self.tracee.read(address, LONGEST_INSTRUCTION))[0]
            return rule_of(text), self.counts[Place("", frozenset())]

        symbols, texts = _file(mapping.path, os.path.getmtime(mapping.path))
        offset = address - mapping.start + mapping.offset
        if offset not in texts:
            window = disassemble(self.tracee.read(address, WINDOW_BYTES + LONGEST_INSTRUCTION))
            texts.update({offset + at: text for at, text in window.items() if at < WINDOW_BYTES})
        names = symbols.function_at(offset)
        place = Place(os.path.basename(mapping.path), names)
        self.known[address] = rule_of(texts[offset]), None if PLT in names else self.counts[place]
        return self.known[address]

    def mapping_at(self, address: int) -> Mapping:
        if not self.mappings:
            for line in Path(f"/proc/{self.tracee.pid}/maps").read_text().splitlines():
                span, rights, offset, _, _, *name = line.split(maxsplit=5)
                start, end = (int(bound, 16) for bound in span.split("-"))
                fixed = rights == "r-xp" and name and os.path.isfile(name[0])
                self.mappings.append(Mapping(start, end, int(offset, 16), name[0] if fixed else ""))
        return next(mapping for mapping in self.mappings if mapping.start <= address < mapping.end)


def count(command: Sequence[object], **options: Any) -> dict[Place, Counts]:
    """Runs a program that has one thread and gets no signals. Options are those of Popen."""
    with Tracee(command, **options) as tracee:
        return Stepper(tracee).run()
