"""A process is not taken for gone while it is in the middle of a fork or an exec."""

from harness import program


def test_a_complete_result_has_the_work_of_orphans(eaves):
    for _ in range(3):
        summary = eaves.record(*program("endings/late_child").command(), 9).summary
        assert summary["flop"] == 1000 or not summary["complete"]
