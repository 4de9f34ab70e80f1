"""The functions of one random program, in Intel syntax. A seed gives the same program every time.

Every program ends: loops are counted, a call goes to a later function, and a call to the same or an
earlier one burns one unit of `fuel`. Every statement is given a budget of instructions, roughly the
most that it may execute, so that a program stays short enough to single-step.
"""

import itertools
import random
from dataclasses import dataclass, replace

from random_loops import any_counting
from random_operations import ARITHMETIC_FLAGS, CONDITIONS, REGISTERS, Lines, Operations, part

FUEL = 4
LEAF_BUDGET = 40
BUDGET_PER_LEVEL = 130


@dataclass(frozen=True)
class Scope:
    function: int
    budget: int
    free: tuple[str, ...] = tuple(REGISTERS)
    exits: tuple[str, ...] = ()  # labels that leave an enclosing loop, or go on to its next trip
    stack_is_free: bool = True  # false while data lies below the stack pointer, or is not to move

    def without(self, *registers: str) -> "Scope":
        return replace(self, free=tuple(name for name in self.free if name not in registers))

    def share(self, ways: int) -> "Scope":
        return replace(self, budget=self.budget // ways)


class Program:
    def __init__(self, seed: int, features: frozenset[str], low_addresses: bool):
        """With `low_addresses`, the program may use 32-bit absolute addresses."""
        self.rng = random.Random(seed)
        self.operations = Operations(self.rng, features)
        self.low_addresses = low_addresses
        self.names = [f"seed{seed}_f{number}" for number in range(self.rng.randint(2, 5))]
        self.labels = (f".L{seed}_{number}" for number in itertools.count())
        self.lines = [line for number in range(len(self.names)) for line in self.function(number)]

    def budget_of(self, function: int) -> int:
        return LEAF_BUDGET + BUDGET_PER_LEVEL * (len(self.names) - 1 - function)

    def condition(self) -> str:
        return self.rng.choice(CONDITIONS)

    def function(self, number: int) -> Lines:
        name = self.names[number]
        scope = Scope(number, self.budget_of(number), stack_is_free=self.rng.random() < 0.8)
        body = [*self.block(scope), *self.ending(number)]
        if self.rng.random() < 0.75:
            body = [".cfi_startproc", *body, ".cfi_endproc"]
        return [f".p2align {self.rng.choice([0, 4])}", f".type {name}, @function", f"{name}:",
                *body, f".size {name}, . - {name}"]

    def ending(self, number: int) -> Lines:
        later = self.names[number + 1:]
        if not later or self.rng.random() < 0.6:
            return [self.rng.choice(["ret", "ret", "rep ret"])]
        callee, register = self.rng.choice(later), self.rng.choice(REGISTERS)
        return self.rng.choice([
            [f"jmp {callee}"],
            [f"j{self.condition()} {callee}", "ret"],
            [f"lea {register}, [rip + {callee}]", f"jmp {register}"],
            ["dec qword ptr [rip + fuel]", f"jns {self.names[0] if number else callee}", "ret"],
        ])

    def block(self, scope: Scope) -> Lines:
        count = self.rng.randint(1, 2) if scope.budget < 12 else self.rng.randint(2, 4)
        # One statement gets most of the budget, or nothing could nest deeply.
        largest = self.rng.randrange(count)
        shares = [scope if number == largest else scope.share(5) for number in range(count)]
        return [line for share in shares for line in self.statement(share)]

    def statement(self, scope: Scope) -> Lines:
        kinds = [self.straight] * (6 if scope.budget < 12 else 1)
        if scope.budget >= 4:
            kinds += [self.branch, self.branch, *[self.early_exit] * bool(scope.exits)]
        if scope.budget >= 12:
            kinds += [self.jump_table, self.red_zone]
            if len(scope.free) >= 7:
                kinds += [*[self.loop] * 5, self.irreducible_loop, self.rcx_loop, self.crowded_loop]
            if scope.stack_is_free:
                kinds += [*[self.call] * 5, self.saved_flags]
        return self.rng.choice(kinds)(scope)

    def straight(self, scope: Scope) -> Lines:
        runs = [self.operations.any(scope.free) for _ in range(self.rng.randint(1, 2))]
        return [line for run in runs for line in run]

    def branch(self, scope: Scope) -> Lines:
        otherwise, end = next(self.labels), next(self.labels)
        inner = replace(scope, budget=scope.budget * 2 // 3)
        start = [f"j{self.condition()} {otherwise}", *self.block(inner)]
        if self.rng.random() < 0.5:
            return [*start, f"{otherwise}:"]
        return [*start, f"jmp {end}", f"{otherwise}:", *self.block(inner), f"{end}:"]

    def early_exit(self, scope: Scope) -> Lines:
        return [f"test {self.operations.register(1)}, 0x13", f"jz {self.rng.choice(scope.exits)}"]

    def loop(self, scope: Scope) -> Lines:
        trips = self.rng.randint(1, min(12, scope.budget // 4))
        counting = any_counting(self.rng, scope.free, trips)
        top, again, end = next(self.labels), next(self.labels), next(self.labels)
        inner = scope.without(*counting.registers).share(max(trips, 2))
        body = self.block(replace(inner, exits=(*scope.exits, again, end)))
        test, back = counting.test, f"j{counting.condition} {top}"
        return counting.start + self.rng.choice([
            [f"{top}:", *body, f"{again}:", *counting.step, *test, back],
            [f"{top}:", *counting.step, *body, f"{again}:", *test, back],
            [f"{top}:", *body, f"{again}:", *counting.step, *test,
             *self.operations.flagless(inner.free), back],
            [f"jmp {again}", f"{top}:", *body, f"{again}:", *counting.step, *test, back],
            [f"{again}:", *counting.step, *test, back, f"jmp {end}", f"{top}:", *body,
             f"jmp {again}"],
        ]) + [f"{end}:"]

    def irreducible_loop(self, scope: Scope) -> Lines:
        trips = self.rng.randint(2, 4)
        counting = any_counting(self.rng, scope.free, trips)
        top, middle = next(self.labels), next(self.labels)
        half = scope.without(*counting.registers).share(2 * trips)
        return [*counting.start, f"j{self.condition()} {middle}", f"{top}:", *self.block(half),
                f"{middle}:", *self.block(half), *counting.step, *counting.test,
                f"j{counting.condition} {top}"]

    def rcx_loop(self, scope: Scope) -> Lines:
        """These leave the flags alone from one trip to the next, and have only a short reach."""
        if "rcx" not in scope.free:
            return self.loop(scope)
        top, end = next(self.labels), next(self.labels)
        body = self.straight(scope.without("rcx"))
        return [f"mov ecx, {self.rng.randint(1, 6)}", f"{top}:", *self.rng.choice([
            [*body, f"{self.operations.pick('loop loop loope loopne')} {top}"],
            [f"{self.operations.pick('jrcxz jecxz')} {end}", *body, "lea rcx, [rcx - 1]",
             f"jmp {top}"],
        ]), f"{end}:"]

    def crowded_loop(self, scope: Scope) -> Lines:
        """Reads every register, so that none can be borrowed, and counts in memory."""
        top, counter = next(self.labels), f"{self.operations.pick('qword dword')} ptr [rip + trips]"
        target = self.rng.choice(scope.free)
        body = [f"adc {target}, {register}" for register in REGISTERS]
        return [f"mov {counter}, {self.rng.randint(2, 4)}", f"{top}:", *body, f"dec {counter}",
                f"jnz {top}"]

    def jump_table(self, scope: Scope) -> Lines:
        table, end = next(self.labels), next(self.labels)
        cases = [next(self.labels) for _ in range(4)]
        index, base = self.rng.sample(scope.free, 2)
        choose = [f"rorx {index}, {self.operations.register()}, 7", f"and {part(index, 4)}, 3"]
        if self.low_addresses:
            entries = [f".quad {case}" for case in cases]
            jump = [f"notrack jmp qword ptr [{table} + {index} * 8]"]
        else:
            entries = [f".long {case} - {table}" for case in cases]
            jump = [f"lea {base}, [rip + {table}]", f"movsxd {index}, [{base} + {index} * 4]",
                    f"add {index}, {base}", f"jmp {index}"]
        lines = [*choose, *jump, *_constants(table, entries)]
        for case in cases:
            leave = [f"jmp {end}"] if self.rng.random() < 0.75 else []
            lines += [f"{case}:", *self.block(scope.share(3)), *leave]
        return [*lines, f"{end}:"]

    def red_zone(self, scope: Scope) -> Lines:
        slots = [f"[rsp - {offset}]" for offset in (8, 128, self.rng.randrange(16, 128, 8))]
        inner = replace(scope.share(2), exits=(), stack_is_free=False)
        return [*(f"mov {slot}, {self.operations.register()}" for slot in slots),
                *self.block(inner),
                *(f"adc {self.rng.choice(scope.free)}, {slot}" for slot in slots)]

    def saved_flags(self, scope: Scope) -> Lines:
        # The mask drops the trap flag, which is set while the oracle steps.
        return ["pushfq", f"and qword ptr [rsp], {ARITHMETIC_FLAGS}",
                self.rng.choice([f"pop {self.operations.memory(8)}",
                                 f"pop {self.rng.choice(scope.free)}"])]

    def call(self, scope: Scope) -> Lines:
        affordable = [name for number, name in enumerate(self.names)
                      if number > scope.function and self.budget_of(number) <= 2 * scope.budget]
        if affordable and self.rng.random() < 0.8:
            call = self.call_one_of(affordable, scope)
        else:
            skip = next(self.labels)
            call = ["dec qword ptr [rip + fuel]", f"js {skip}",
                    *self.call_one_of(self.names[:scope.function + 1], scope), f"{skip}:"]
        kept = [name for name in REGISTERS if name not in scope.free]
        return [*(f"push {name}" for name in kept), *call, *(f"pop {name}" for name in kept[::-1])]

    def call_one_of(self, callees: list[str], scope: Scope) -> Lines:
        first, second = self.rng.choices(callees, k=2)
        a, b = self.rng.sample(scope.free, 2)
        pointer = next(self.labels)
        either = [f"lea {a}, [rip + {first}]", f"lea {b}, [rip + {second}]",
                  f"cmov{self.condition()} {a}, {b}"]
        return self.rng.choice([
            [f"call {first}"],
            [f"call {first}"],
            [*either, f"call {a}"],
            [*either, f"push {a}", "call qword ptr [rsp]", f"pop {b}"],
            [f"call qword ptr [rip + {pointer}]", *_constants(pointer, [f".quad {first}"])],
        ])


def _constants(label: str, entries: Lines) -> Lines:
    return [".pushsection .rodata", ".balign 8", f"{label}:", *entries, ".popsection"]
