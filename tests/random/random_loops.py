"""How a loop counts its trips: in all the ways of compilers, and some that only look like them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from random_operations import Lines, part


@dataclass
class Counting:
    registers: list[str]  # that the loop's body must not write
    start: Lines
    step: Lines
    test: Lines  # sets the flags for `condition`
    condition: str  # under which the loop goes on


def any_counting(rng: random.Random, free: Sequence[str], trips: int) -> Counting:
    """Of a loop that is tested after its step, and makes at most `trips` trips."""
    kind = rng.choice([_to_a_bound, _to_a_bound, _to_a_bound, _to_zero, _to_zero, _irregular])
    counter, bound = rng.sample(free, 2)
    return kind(rng, counter, bound, rng.choice([4, 8]), trips)


def _load(rng: random.Random, register: str, size: int, value: int) -> str:
    """A 32-bit counter may start with anything in its upper half."""
    junk = rng.choice([0, rng.getrandbits(32)]) << 32 if size == 4 else 0
    return f"mov {register}, {junk | value % (1 << 8 * size):#x}"


def _step(rng: random.Random, register: str, size: int, stride: int, sets_flags: bool) -> str:
    name = part(register, size)
    ways = [f"add {name}, {stride}", f"sub {name}, {-stride}"]
    if abs(stride) == 1:
        ways += [f"{'inc' if stride > 0 else 'dec'} {name}"] * 2
    if not sets_flags:
        ways.append(f"lea {name}, [{register} + {stride}]")
    return rng.choice(ways)


def _stride(rng: random.Random) -> int:
    return rng.choice([1, -1]) * rng.choice([1, 1, 1, 2, 3, 8, 24, 128, 4096])


def _to_a_bound(rng: random.Random, counter: str, bound: str, size: int, trips: int) -> Counting:
    stride = _stride(rng)
    up = stride > 0
    condition = rng.choice(["ne", "ne", "l" if up else "g", "b" if up else "a"])
    # The counter crosses each boundary that its condition allows it to.
    sign_bit = 1 << (8 * size - 1)
    crossings = {"ne": [0, sign_bit], "l": [0], "g": [0], "b": [sign_bit], "a": [sign_bit]}
    middle = rng.choice([1 << 20, 1 << 30, *crossings[condition], *[1 << 32] * (size == 8)])
    first = middle - stride * rng.randint(0, trips)
    last = first + stride * trips

    fits = -1 << 31 <= last < 1 << 31
    against = rng.choice([str(last) if fits else part(bound, size), part(bound, size)])
    in_register = against == part(bound, size)
    values = {counter: first, bound: last} if in_register else {counter: first}
    return Counting(list(values), [_load(rng, name, size, values[name]) for name in values],
                    [_step(rng, counter, size, stride, sets_flags=False)],
                    [f"cmp {part(counter, size)}, {against}"], condition)


def _to_zero(rng: random.Random, counter: str, _: str, size: int, trips: int) -> Counting:
    stride = _stride(rng)
    return Counting([counter], [_load(rng, counter, size, -stride * trips)], [],
                    [_step(rng, counter, size, stride, sets_flags=True)],
                    rng.choice(["ne", "ne", "s" if stride > 0 else "g"]))


def _irregular(rng: random.Random, counter: str, other: str, size: int, trips: int) -> Counting:
    """The trips of these do not follow from the counter's first and last value and one stride."""
    name = part(counter, size)
    up_to = [f"cmp {name}, {trips}"]
    zero = [f"mov {name}, 0"]
    return rng.choice([
        Counting([counter], zero, [f"adc {name}, 1"], up_to, "b"),
        Counting([counter], zero, [f"inc {name}", f"lea {name}, [{counter} + 1]"], up_to, "b"),
        Counting([counter], zero, ["js 1f", f"inc {name}", "1:", f"inc {name}"], up_to, "b"),
        Counting([counter], zero, [f"inc {name}", f"or {name}, 2"], up_to, "b"),
        Counting([counter], [f"mov {name}, {1 << (trips - 1)}"], [], [f"shr {name}, 1"], "ne"),
        Counting([counter], [f"mov {name}, -2"], [f"inc {part(counter, 1)}"],
                 [f"cmp {part(counter, 1)}, {trips - 2}"], "ne"),
        Counting([counter, other], zero,
                 [f"lea {other}, [{counter} + 1]", f"xchg {counter}, {other}"], up_to, "b"),
        Counting([counter, other], [*zero, f"and {other}, 3", f"inc {other}"],
                 [f"add {name}, {part(other, size)}"], up_to, "b"),
    ])
