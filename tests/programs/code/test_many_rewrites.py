"""Every version of code that keeps changing is seen and counted, and memory stays level."""

import pytest

from harness import MODES, program


def run(eaves, rounds, how, **options):
    result = eaves.record(*program("code/many_rewrites").command(), rounds, how, **options)
    peak_kb = int(result.outcome.ok().stdout.split()[0])
    assert result.summary["flop"] == (3 * rounds if how == "dlopen" else rounds * 3 // 2)
    assert result.function("loaded" if how == "dlopen" else "[generated]")["calls"] == rounds
    return peak_kb, len(result.contexts())


@pytest.mark.parametrize("how, rounds", [("in-place", 30_000), ("mprotect", 30_000),
                                         ("dlopen", 1_800)])
def test_memory_stays_level(eaves, how, rounds):
    (few_kb, few_contexts), (many_kb, many_contexts) = (run(eaves, count, how)
                                                        for count in (rounds, 3 * rounds))
    assert many_kb - few_kb < 12_000
    assert many_contexts == few_contexts


@pytest.mark.parametrize("how", ["in-place", "mprotect", "dlopen"])
def test_in_other_modes(eaves, how):
    for settings in MODES.values():
        run(eaves, 120, how, env=settings)
    run(eaves, 120, how, verb="run", flags=["--access=exact"])
