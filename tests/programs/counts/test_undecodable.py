"""An instruction that cannot be decoded is never counted in silence."""

import signal

import pytest

from harness import MODES, program


def test_it_is_reported_with_its_address_and_bytes(eaves):
    command = program("counts/undecodable").command()
    assert eaves.native(*command).status == 128 + signal.SIGILL
    (symbol,) = [line for line in eaves.native("nm", command[0]).stdout.splitlines()
                 if line.endswith(" undecodable")]

    result = eaves.record(*command)

    assert result.outcome.status == 128 + signal.SIGILL
    assert result.summary["flop"] == 1
    assert not result.summary["complete"]
    said = result.report("--view", "summary")
    assert symbol.split()[0].lstrip("0") in said
    assert "62f1f108" in "".join(said.split())


@pytest.mark.parametrize("mode", MODES)
def test_the_processor_decides_on_an_instruction_whose_length_can_be_told(eaves, mode):
    result = eaves.profile(*program("counts/unclassified").command(), env=MODES[mode])
    assert result.function("attempt")["calls"] == 100
    assert "decode" not in result.outcome.stderr
