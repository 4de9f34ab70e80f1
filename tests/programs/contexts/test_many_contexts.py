"""What a user is told about a function that has more than one context."""

from harness import program


def test_every_instance_and_its_share_can_be_listed(eaves):
    result = eaves.record(*program("contexts/two_callers").command())

    instances = [row for row in result.view("top-down", "--of", "f") if row["name"] == "f"]
    assert sorted(row["self_flop"] for row in instances) == [1000, 1_000_000]
    assert "of 2 contexts" in result.report("--view", "top-down", "--of", "f")
