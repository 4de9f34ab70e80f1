"""Random runs of instructions without control flow, in Intel syntax.

Most keep the bits that they are given (add, xor, rotate), so that one wrong value lasts until the
end of the program. Any may read the flags, and many leave them alone, which keeps flags live across
whatever comes between. No stack address ever reaches a register, since it differs from run to run.
"""

import random
from collections.abc import Callable, Sequence

REGISTERS = ["rax", "rcx", "rdx", "rbx", "rbp", "rsi", "rdi", *(f"r{n}" for n in range(8, 16))]
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()
SIZE_NAMES = {1: "byte", 2: "word", 4: "dword", 8: "qword", 16: "xmmword", 32: "ymmword",
              64: "zmmword"}
MEMORY_BYTES = 512
ARITHMETIC_FLAGS = 0x8d5

Lines = list[str]


def part(register: str, size: int) -> str:
    """The name of its low `size` bytes."""
    if size == 8:
        return register
    if register[1].isdigit():
        return register + {4: "d", 2: "w", 1: "b"}[size]
    return {4: "e" + register[1:], 2: register[1:], 1: register[1:].rstrip("x") + "l"}[size]


class Operations:
    """Each method takes the registers that it may write, of which there are at least three."""

    def __init__(self, rng: random.Random, features: frozenset[str]):
        self.rng = rng
        self.kinds: list[Callable[[Sequence[str]], Lines]] = [
            *[self.arithmetic] * 5, *[self.flagless] * 4, *[self.flag_reader] * 5,
            *[self.some_flags] * 2, *[self.indexed] * 2, *[self.vector] * 4,
            self.x87, self.string, self.masked_move, self.gather,
        ]
        if "avx512f" in features:
            self.kinds += [self.opmasked] * 3

    def any(self, free: Sequence[str]) -> Lines:
        return self.rng.choice(self.kinds)(free)

    def pick(self, words: str) -> str:
        return self.rng.choice(words.split())

    def memory(self, size: int) -> str:
        offset = self.rng.randrange(0, MEMORY_BYTES - size + 1, size)
        return f"{SIZE_NAMES[size]} ptr [rip + memory + {offset}]"

    def register(self, size: int = 8) -> str:
        return part(self.rng.choice(REGISTERS), size)

    def vectors(self, count: int, size: int) -> list[str]:
        letter = {16: "x", 32: "y", 64: "z"}[size]
        return [f"{letter}mm{number}" for number in self.rng.sample(range(16), count)]

    def arithmetic(self, free: Sequence[str]) -> Lines:
        size = self.rng.choice([8, 8, 8, 4, 2, 1])
        target = part(self.rng.choice(free), size)
        constant = self.rng.randrange(-128, 128)
        operands = self.rng.choice([
            f"{target}, {self.register(size)}", f"{target}, {constant}",
            f"{target}, {self.memory(size)}", f"{self.memory(size)}, {self.register(size)}",
            f"{self.memory(size)}, {constant}",
        ])
        return [f"{self.pick('add add sub xor cmp test')} {operands}"]

    def flagless(self, free: Sequence[str]) -> Lines:
        a, b = self.rng.sample(free, 2)
        return [self.rng.choice([
            f"lea {a}, [{a} + {self.register()} * {self.pick('1 2 4 8')} + 77]", f"not {a}",
            f"bswap {a}", f"xchg {a}, {b}", f"xchg {a}, {self.memory(8)}", f"rorx {a}, {a}, 13",
            f"crc32 {part(a, 4)}, {self.memory(4)}", f"prefetcht0 {self.memory(1)}",
            f"nop {self.memory(4)}", "endbr64",
        ])]

    def flag_reader(self, free: Sequence[str]) -> Lines:
        a, condition = self.rng.choice(free), self.rng.choice(CONDITIONS)
        return [self.rng.choice([
            f"adc {a}, {self.register()}", f"sbb {self.memory(8)}, {a}", f"rcl {a}, 1", "cmc",
            f"set{condition} {self.memory(1)}", f"set{condition} {part(a, 1)}",
            f"cmov{condition} {a}, {self.memory(8)}",
        ])]

    def some_flags(self, free: Sequence[str]) -> Lines:
        """These seem to write the flags, but keep some of them, or all if a count is 0."""
        a = self.rng.choice(free)
        return [self.rng.choice([
            f"inc {a}", f"dec {self.memory(4)}", f"rol {a}, 9", f"ror {a}, cl", "stc", "sahf",
            f"shld {a}, {a}, cl", f"shl {a}, 0", f"btc {a}, 5",
        ])]

    def indexed(self, free: Sequence[str]) -> Lines:
        base, index, target = self.rng.sample(free, 3)
        address = f"[{base} + {index}]"
        return [f"lea {base}, [rip + memory]", f"movzx {index}, {self.register(1)}",
                self.rng.choice([f"add {address}, {target}", f"xor {target}, {address}",
                                 f"vaddps ymm3, ymm3, {address}"]),
                f"mov {base}, {self.memory(8)}", f"mov {index}, {self.memory(8)}"]

    def vector(self, free: Sequence[str]) -> Lines:
        size = self.rng.choice([16, 32])
        a, b, c = self.vectors(3, size)
        x, y = self.vectors(2, 16)
        source = self.rng.choice([c, self.memory(size)])
        stem = self.pick("add sub mul div min max")
        packed = self.pick(f"{stem} fmadd231 fnmsub132 hadd") + self.pick("ps pd")
        return [self.rng.choice([
            f"v{packed} {a}, {b}, {source}",
            f"v{self.pick(stem + ' fmadd213 sqrt')}sd {x}, {y}, {self.memory(8)}",
            f"{stem}{self.pick('ss pd')} {x}, {y}",
            f"{self.pick('vpaddq vpxor vpsubb')} {a}, {a}, {source}",
            f"vdpps {a}, {b}, {source}, {self.rng.randrange(256)}",
            f"vmovups {self.memory(size)}, {a}", f"vucomiss {x}, {y}",
            f"vpinsrq {x}, {x}, {self.register()}, 1", f"vmovq {self.rng.choice(free)}, {x}",
        ])]

    def x87(self, free: Sequence[str]) -> Lines:
        return [f"fild {self.memory(2)}", f"{self.pick('fiadd fimul fidivr')} {self.memory(4)}",
                f"fstp {self.memory(8)}"]

    def string(self, free: Sequence[str]) -> Lines:
        if not {"rax", "rcx", "rsi", "rdi"} <= set(free):
            return self.flagless(free)
        repeats = self.rng.choice([f"mov ecx, {self.rng.randrange(6)}", "and ecx, 7"])
        instruction = self.rng.choice(["rep movs", "rep stos", "rep lods", "repe cmps",
                                       "repne cmps", "repne scas", "movs"]) + self.pick("b w d q")
        return [*(f"lea {register}, [rip + memory + {self.rng.randrange(64, MEMORY_BYTES - 64)}]"
                  for register in ("rsi", "rdi")),
                repeats, self.pick("cld cld std"), instruction, "cld"]

    def masked_move(self, free: Sequence[str]) -> Lines:
        size = self.rng.choice([16, 32])
        data, mask = self.vectors(2, size)
        move = self.pick("vmaskmovps vmaskmovpd vpmaskmovd vpmaskmovq")
        if size == 16 and "rdi" in free and self.rng.random() < 0.3:
            return ["lea rdi, [rip + memory]", f"vmaskmovdqu {data}, {mask}"]
        return [self.rng.choice([f"{move} {data}, {mask}, {self.memory(size)}",
                                 f"{move} {self.memory(size)}, {mask}, {data}"])]

    def gather(self, free: Sequence[str]) -> Lines:
        base = self.rng.choice(free)
        data, index, mask = (name[1:] for name in self.vectors(3, 16))
        # With the sizes of its data and of its indices.
        mnemonic, d, i = self.rng.choice([
            ("vgatherdps", "y", "y"), ("vgatherdpd", "y", "x"), ("vgatherqps", "x", "y"),
            ("vgatherqps", "x", "x"), ("vpgatherqq", "y", "y"), ("vpgatherdq", "x", "x"),
        ])
        return [f"lea {base}, [rip + memory]", f"vpsrlq y{index}, y{data}, 59",
                f"vmovdqu y{mask}, {self.memory(32)}",
                f"{mnemonic} {d}{data}, [{base} + {i}{index} * 8], {d}{mask}",
                f"vmovdqu y{mask}, {self.memory(32)}"]

    def opmasked(self, free: Sequence[str]) -> Lines:
        a, b, index = self.vectors(3, 64)
        base, k = self.rng.choice(free), f"k{self.rng.randrange(1, 8)}"
        mask, zeroing = f"{{{k}}}", self.rng.choice(["", "{z}"])
        sparse = [f"lea {base}, [rip + memory]", f"vpsrlq {index}, {b}, 59"]
        return self.rng.choice([[f"kmovw {k}, {self.register(4)}"], []]) + self.rng.choice([
            [f"vfmadd231p{self.pick('s d')} {a}{mask}{zeroing}, {b}, {self.memory(64)}"],
            [f"vaddpd {a}{mask}{zeroing}, {b}, {self.memory(8)}{{1to8}}"],
            [f"vmulsd x{a[1:]}{mask}, x{b[1:]}, {self.memory(8)}"],
            [f"{self.pick('vmovups vmovdqu64 vcompresspd')} {self.memory(64)}{mask}, {a}"],
            [*sparse, f"vgatherqpd {a}{mask}, [{base} + {index} * 8]"],
            [*sparse, f"vpscatterqq [{base} + {index} * 8]{mask}, {a}"],
        ])
