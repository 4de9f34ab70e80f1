"""Links random programs into one freestanding executable, which runs them one after another.

Each starts from a state drawn from its seed, and writes its final state to standard output. So a
seed does the same whatever it is linked with, and many share the cost of starting processes.
"""

import random
from collections.abc import Sequence
from pathlib import Path

from harness import run
from random_operations import ARITHMETIC_FLAGS, MEMORY_BYTES, REGISTERS, Lines
from random_program import FUEL, Program

HIGH_ADDRESS = 0x2000_0000_0000


class Executable:
    def __init__(self, seeds: Sequence[int], features: frozenset[str], path: Path):
        """Even seeds are linked low in memory and odd ones high, so `seeds` must be of one kind."""
        self.seeds, self.path = seeds, path
        low = seeds[0] % 2 == 0
        wide = "avx512f" in features
        vector = "vmovups" if wide else "vmovdqu"
        # Each part of the state, the instruction that moves it, and its size.
        self.parts = [*((name, "mov", 8) for name in REGISTERS),
                      *((f"{'z' if wide else 'y'}mm{n}", vector, 64 if wide else 32)
                        for n in range(16)),
                      *((f"k{n}", "kmovw", 2) for n in range(8) if wide),
                      ("flags", "", 8), ("memory", "", MEMORY_BYTES)]
        self.state_bytes = sum(size for _, _, size in self.parts)

        programs = [Program(seed, features, low) for seed in seeds]
        lines = [".intel_syntax noprefix", *self._driver(programs),
                 *(line for program in programs for line in program.lines), *self._data()]
        source, linked = path.with_suffix(".s"), path.with_suffix(".o")
        source.write_text("\n".join(lines) + "\n")
        run(["as", source, "-o", linked]).ok()
        run(["ld", "--eh-frame-hdr", "-z", "noexecstack", linked, "-o", path,
             f"-Ttext-segment={0x400000 if low else HIGH_ADDRESS:#x}"]).ok()

    def final_states(self, output: bytes) -> dict[str, str]:
        """Such as {"seed 7: rax": "2a00000000000000"}."""
        states, offset = {}, 0
        for seed in self.seeds:
            for name, _, size in self.parts:
                states[f"seed {seed}: {name}"] = output[offset:offset + size].hex()
                offset += size
        assert len(output) == offset
        return states

    def _driver(self, programs: Sequence[Program]) -> Lines:
        lines = [".globl _start", ".type _start, @function", "_start:", ".cfi_startproc"]
        for seed, program in zip(self.seeds, programs):
            lines += self._load(f"initial{seed}")
            lines += [f"mov qword ptr [rip + fuel], {FUEL}",
                      *(f"call {name}" for name in [program.names[0], *program.names])]
            lines += self._write_state()
        return [*lines, "mov eax, 231", "mov edi, 0", "syscall", ".cfi_endproc",
                ".size _start, . - _start"]

    def _load(self, initial: str) -> Lines:
        lines = []
        memory = f"{initial} + {self.state_bytes - MEMORY_BYTES}"
        for offset in range(0, MEMORY_BYTES, 32):
            lines += [f"vmovdqu ymm0, [rip + {memory} + {offset}]",
                      f"vmovdqu [rip + memory + {offset}], ymm0"]
        lines += [f"{move} {name}, [rip + {initial} + {offset}]"
                  for name, move, offset in self._registers()]
        return [*lines, "cmp rax, rbx"]

    def _write_state(self) -> Lines:
        return [*(f"{move} [rip + state + {offset}], {name}"
                  for name, move, offset in self._registers()),
                "pushfq", "pop rax", f"and eax, {ARITHMETIC_FLAGS}", "mov [rip + memory - 8], rax",
                "mov eax, 1", "mov edi, 1", "lea rsi, [rip + state]",
                f"mov edx, {self.state_bytes}", "syscall"]

    def _registers(self) -> list[tuple[str, str, int]]:
        offsets = [sum(size for _, _, size in self.parts[:n]) for n in range(len(self.parts))]
        return [(name, move, at) for (name, move, _), at in zip(self.parts, offsets) if move]

    def _data(self) -> Lines:
        lines = [".section .rodata"]
        for seed in self.seeds:
            values = random.Random(seed).randbytes(self.state_bytes)
            lines += [f"initial{seed}:", f".byte {','.join(map(str, values))}"]
        return [*lines, ".bss", "fuel: .zero 8", "trips: .zero 8",
                f"state: .zero {self.state_bytes - MEMORY_BYTES}", f"memory: .zero {MEMORY_BYTES}"]
