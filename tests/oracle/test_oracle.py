"""Eaves and the oracle agree on every test program that is marked `oracle: yes`."""

import os
import subprocess

import pytest

from harness import MODES, all_specs

from . import Counts, Place, count, differences
from .rules import Mask, rule_of
from .tracee import fix_addresses

# The dynamic loader takes seconds to step through, so most programs are linked without it.
NEEDS_THE_LOADER = {"contexts/library_calls"}


def pytest_generate_tests(metafunc):
    if "spec" not in metafunc.fixturenames:
        return
    cases = []
    for spec in (spec for spec in all_specs() if spec.oracle):
        builds = spec.builds
        if not metafunc.config.getoption("every_build"):
            builds = [builds[0] if spec.name in NEEDS_THE_LOADER else linked_statically(builds[0])]
        cases += [pytest.param(spec, build, id=f"{spec.name}-{build}") for build in builds]
    metafunc.parametrize("spec, build", cases)


def linked_statically(build):
    kept = [word for word in build.split() if word not in ("-pie", "-static")]
    return " ".join([*kept, "-static"])


def test_counts_agree(eaves, spec, build):
    command = spec.command(f"{build} -g0")
    # The C library reads the environment, so both runs need one of the same shape.
    eaves.environment = spec.env
    expected = count(command, cwd=eaves.folder, stdout=subprocess.DEVNULL,
                     env=spec.env | MODES["eager"])
    result = eaves.record(*command, env=MODES["eager"], stdout=subprocess.DEVNULL,
                          preexec_fn=fix_addresses)
    assert differences(expected, result.functions(), os.path.basename(command[0])) == []


def test_one_byte_on_the_wrong_row_is_a_difference():
    def row(name, size):
        return {"kind": "function", "module": "a.out", "name": name, "self_instructions": 1,
                "self_flop": 0, "self_bytes": size}

    expected = {Place("a.out", frozenset(["f"])): Counts(1, 0, 8),
                Place("a.out", frozenset(["_Z1gv"])): Counts(1, 0, 9)}
    assert differences(expected, [row("f", 8), row("g", 9)], "a.out") == []
    assert differences(expected, [row("f", 9), row("g", 8)], "a.out") != []
    assert differences(expected, [row("f", 8)], "a.out") != []


# Few machines can step through these.
@pytest.mark.parametrize("text, flop, size, mask", [
    ("vfmadd231pd zmm0{k2}{z},zmm1,ZMMWORD PTR [rax]", 16, 64, Mask("k2", 8)),
    ("vaddps zmm0,zmm1,DWORD BCST [rax]", 16, 4, None),
    ("vmulsd xmm0{k3},xmm1,QWORD PTR [rax]", 1, 8, Mask("k3", 1)),
    ("vmovdqu8 YMMWORD PTR [rax]{k1},ymm16", 0, 32, Mask("k1", 32)),
    ("vpcmpnequb k1{k2},ymm18,YMMWORD PTR [rsi]", 0, 32, Mask("k2", 32)),
    ("vpscatterqd DWORD PTR [rax+zmm1*8]{k4},ymm0", 0, 32, Mask("k4", 8, 4)),
])
def test_rules_for_avx512(text, flop, size, mask):
    rule = rule_of(text)
    assert (rule.flop, rule.bytes, rule.mask) == (flop, size, mask)
