"""The FLOPs and bytes of an instruction, from its text.

This covers what compilers, the C library and our test programs use. Where it cannot tell the size
of a memory operand it fails, and never guesses.
"""

import functools
import re
from dataclasses import dataclass

SIZES = {"BYTE": 1, "WORD": 2, "DWORD": 4, "QWORD": 8, "TBYTE": 10, "OWORD": 16, "XMMWORD": 16,
         "YMMWORD": 32, "ZMMWORD": 64}
VECTOR_BYTES = {"xmm": 16, "ymm": 32, "zmm": 64}
FLOAT_BYTES = {"h": 2, "s": 4, "d": 8}
INTEGER_BYTES = {"b": 1, "w": 2, "d": 4, "q": 8}

PREFIXES = re.compile(r"((rep\w*|lock|notrack|bnd|data16|addr32|[cdefgs]s|rex\S*|\{\w+\}) +)*")
MEMORY = re.compile(r"(\w+) (?:PTR|BCST)")
OPMASK = re.compile(r"\{(k\d)\}")

# Bytes that the text does not show: the stack's, and those of operands without a size.
UNSPOKEN_BYTES = {
    "push|pop|pushf|popf|call|ret|leave": 8, "pushw|popw": 2, "fx(save|rstor)(64)?": 512,
    "x(save|rstor).*": 576, "f(ld|nst)env": 28, "fnsave|frstor": 108,
}
MOVES_NOTHING = "lea|nop|prefetch.*|clflush.*|clwb"
UPDATES_FIRST_OPERAND = ("ad[dc]|sub|sbb|and|x?or|inc|dec|neg|not|s[ah][lr]d?|r[oc][lr]|bt[src]|"
                         "xchg|xadd|cmpxchg.*")

ONE_FLOP = "h?add|h?sub|addsub|mul|div|sqrt|(?:rcp|rsqrt)(?:14|28)?|min|max|range"
TWO_FLOPS = r"fn?m(?:add|sub|addsub|subadd)\d*"
X87_FLOP = "fi?(add|subr?|mul|divr?)p?|fsqrt"
LOADS_ACROSS_LANES = "vp?(broadcast|perm|shuf|unpck|insert|align|pack).*"


@dataclass(frozen=True)
class Mask:
    register: str
    lanes: int
    lane_bytes: int = 1  # in a vector register, whose sign bits are the mask

    def active_lanes(self, contents: bytes) -> int:
        if self.register.startswith("k"):
            return (int.from_bytes(contents, "little") % (1 << self.lanes)).bit_count()
        tops = contents[self.lane_bytes - 1::self.lane_bytes]
        return sum(byte >> 7 for byte in tops[:self.lanes])


@dataclass(frozen=True)
class Rule:
    mnemonic: str
    flop: int = 0  # with all lanes active
    bytes: int = 0  # likewise, and for one repeat
    mask: Mask | None = None
    masks_bytes: bool = True
    repeats: bool = False


@functools.cache
def rule_of(text: str) -> Rule:
    prefixes = PREFIXES.match(text)
    assert prefixes and "(bad)" not in text, f"objdump cannot decode {text}"
    mnemonic, _, rest = text[prefixes.end():].partition(" ")
    operands = rest.strip().split(",")

    if mnemonic in ("movs", "stos", "lods", "cmps", "scas"):
        return Rule(mnemonic, bytes=_spoken_bytes(rest), repeats="rep" in prefixes[0])
    if re.fullmatch("v?maskmov(dqu|q)", mnemonic):
        size = 8 if mnemonic == "maskmovq" else 16
        return Rule(mnemonic, bytes=size, mask=Mask(operands[1], size))
    if re.fullmatch("vp?(gather|scatter)[dq].*", mnemonic):
        return _gather(mnemonic, operands)

    flop, size = _flop(mnemonic, operands), _bytes(mnemonic, operands)
    if re.fullmatch("vp?maskmov.*", mnemonic):
        element = _element_bytes(mnemonic)
        return Rule(mnemonic, bytes=size, mask=Mask(operands[1], size // element, element))
    opmask = OPMASK.search(rest)
    masks_bytes = "PTR" in rest and not re.fullmatch(LOADS_ACROSS_LANES, mnemonic)
    if opmask and (flop or masks_bytes):
        return Rule(mnemonic, flop, size, Mask(opmask[1], _lanes(mnemonic, operands)), masks_bytes)
    return Rule(mnemonic, flop, size)


def _flop(mnemonic: str, operands: list[str]) -> int:
    if re.fullmatch(f"v?({ONE_FLOP})[ps][hsd]", mnemonic):
        return _lanes(mnemonic, operands)
    if re.fullmatch(f"v{TWO_FLOPS}[ps][hsd]", mnemonic):
        return 2 * _lanes(mnemonic, operands)
    if re.fullmatch("v?dpp[sd]", mnemonic):
        selected = int(operands[-1], 16) & (0xf0 if mnemonic.endswith("s") else 0x30)
        return max(2 * selected.bit_count() - 1, 0) * _vector_bytes(operands[0]) // 16
    return 1 if re.fullmatch(X87_FLOP, mnemonic) else 0


def _bytes(mnemonic: str, operands: list[str]) -> int:
    if re.fullmatch(MOVES_NOTHING, mnemonic):
        return 0
    if mnemonic.endswith("lddqu"):
        return _vector_bytes(operands[0])
    if mnemonic == "enter":
        return 8 * max(2 * int(operands[1], 16), 1)
    if mnemonic in ("push", "pop") and re.fullmatch(r"[a-d]x|[sd]i|bp|r\d+w", operands[0]):
        return 2
    text = ",".join(operands)
    size = _spoken_bytes(text)
    for pattern, unspoken in UNSPOKEN_BYTES.items():
        if re.fullmatch(pattern, mnemonic):
            return size + unspoken
    assert size or not re.search(r"[\[:]", text), f"no size for {mnemonic} {text}"
    updates = MEMORY.match(operands[0]) and re.fullmatch(UPDATES_FIRST_OPERAND, mnemonic)
    return 2 * size if updates else size


def _gather(mnemonic: str, operands: list[str]) -> Rule:
    address, data = operands[:2] if "scatter" in mnemonic else operands[1::-1]
    index_bytes = INTEGER_BYTES[re.sub("vp?(gather|scatter)", "", mnemonic)[0]]
    element = _element_bytes(mnemonic)
    lanes = min(_vector_bytes(data) // element, _vector_bytes(address) // index_bytes)
    opmask = OPMASK.search(operands[0])
    mask = Mask(opmask[1] if opmask else operands[2], lanes, element)
    return Rule(mnemonic, bytes=lanes * element, mask=mask)


def _lanes(mnemonic: str, operands: list[str]) -> int:
    if re.fullmatch("(?!vp).*s[hsd]", mnemonic):
        return 1
    return _vector_bytes(",".join(operands)) // _element_bytes(mnemonic)


def _element_bytes(mnemonic: str) -> int:
    if bits := re.search(r"(8|16|32|64)$", mnemonic):
        return int(bits[1]) // 8
    return (INTEGER_BYTES if mnemonic.startswith("vp") else FLOAT_BYTES)[mnemonic[-1]]


def _vector_bytes(text: str) -> int:
    return max(VECTOR_BYTES[name] for name in re.findall("[xyz]mm", text))


def _spoken_bytes(text: str) -> int:
    return sum(SIZES[size] for size in MEMORY.findall(text))
