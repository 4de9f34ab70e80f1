"""An instruction that cannot be decoded is never counted in silence."""

import signal
from pathlib import Path

import pytest

from harness import MODES, build, program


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


def test_an_unclassified_instruction_is_counted_and_pointed_out(eaves):
    source = Path(__file__).with_name("forgetful_decoder.c")
    decoder = build(source, "gcc -DLIBRARY -shared -fPIC", "decoder.so")
    result = eaves.record(build(source), env={"LD_PRELOAD": decoder})
    assert result.sql("SELECT sum(instructions) FROM mixes "
                      "WHERE operation = 'unclassified'")[0][0] == 77
    assert "newer than Eaves' decoder" in " ".join(result.outcome.ok().stderr.split())
    assert "unclassified" in result.report("--view", "analytics", "--of", "main").split("Note")[0]
