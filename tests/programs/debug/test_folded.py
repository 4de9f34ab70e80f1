"""Code that several functions share has all their names."""

import pytest

from harness import PROGRAMS, build


@pytest.mark.parametrize("tools",
                         ["clang -fuse-ld=lld", "gcc -fuse-ld=gold", "gcc -fuse-ld=gold -g0"])
def test_each_name_selects_the_one_row(eaves, tools):
    app = build(PROGRAMS / "debug/folded.c", f"{tools} -O2 -ffunction-sections -Wl,--icf=all")
    result = eaves.profile(app)
    (row,) = [row for row in result.functions() if row["self_flop"] == 300]
    assert sorted(row["name"].split(" = ")) == ["left", "right"]
    for name in ["left", "right"]:
        assert row in result.view("bottom-up", "--of", name)
        assert eaves.record(app, flags=["--only", name]).summary["flop"] == 300
