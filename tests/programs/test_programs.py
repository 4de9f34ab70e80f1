"""Runs every program in this folder natively and under Eaves, and checks what its header says."""

import pytest

from harness import MODES, all_specs, check_expectations


def cases():
    for spec in all_specs():
        if spec.driver:
            continue
        for number, variant in enumerate(spec.builds):
            # Further builds vary how the code is linked or described, not what it does.
            for mode in MODES if number == 0 else ["default"]:
                name = f"{spec.name}-{mode}" if number == 0 else f"{spec.name}-{variant}"
                yield pytest.param(spec, variant, mode, id=name)


@pytest.mark.parametrize("spec, variant, mode", cases())
def test_program(eaves, spec, variant, mode):
    result = eaves.profile(*spec.command(variant), env=spec.env | MODES[mode], status=spec.exit,
                           complete=spec.complete)
    check_expectations(spec, result)


@pytest.mark.parametrize("flag", ["--access", "--access=exact"])
@pytest.mark.parametrize("spec", [spec for spec in all_specs() if not spec.driver],
                         ids=lambda spec: spec.name)
def test_program_while_its_accesses_are_watched(eaves, spec, flag):
    result = eaves.profile(*spec.command(), verb="run", flags=[flag], env=spec.env,
                           status=spec.exit, complete=spec.complete)
    check_expectations(spec, result)
