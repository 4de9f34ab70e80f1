"""Past the limit on the depth of a path, counts stay exact and the overflow is a named row."""

import pytest

from harness import MODES, program

LEVELS = 2100
CALLS = 3
MAX_DEPTH = 2000


@pytest.mark.parametrize("mode", ["default", "eager"])
def test_calls_below_the_limit_lie_under_the_overflow(eaves, mode):
    result = eaves.profile(*program("limits/deep_path").command(), env=MODES[mode])

    assert result.summary["flop"] == CALLS * LEVELS
    levels = {row["name"]: (row["calls"], row["self_flop"]) for row in result.functions()
              if row["name"].startswith("level")}
    assert levels == {f"level{number}": (CALLS, CALLS) for number in range(1, LEVELS + 1)}

    (main,) = result.contexts("main")
    kept = MAX_DEPTH - len(main["path"])
    assert main["total_flop"] == CALLS * kept
    assert max(len(row["path"]) for row in result.contexts()) == MAX_DEPTH
    (overflow,) = result.contexts("[context overflow]")
    assert overflow["total_flop"] == CALLS * (LEVELS - kept)
