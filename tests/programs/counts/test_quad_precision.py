"""Without symbols, software floating point cannot be counted, and must not pass for FLOPs."""

from pathlib import Path

from harness import build


def test_a_stripped_program_gets_a_note_and_no_false_flops(eaves):
    program = build(Path(__file__).with_name("quad_precision.c"), "gcc -O1 -static-libgcc -s")
    summary = eaves.record(program).summary
    assert (summary["flop"], summary["flop_sp"]) == (500, 0)
    assert any("without symbols" in note for note in summary["notes"])
