"""Programs whose faults would show only now and then."""

import pytest

from harness import program


def test_dlopen_beside_exceptions_ends_fifty_times_of_fifty(eaves):
    command = program("threads/dlopen_while_throwing").command()
    # One `eaves` follows all fifty, which spares reading the same libraries each time.
    result = eaves.record("sh", "-ec", 'for i in $(seq 50); do "$@"; done', "sh", *command)
    result.outcome.ok()
    assert result.function("in_library")["calls"] == 50 * 20


def test_munmap_can_wait_for_a_monitor_that_runs_new_code(eaves):
    command = program("threads/unmap_monitor").command()
    if eaves.native(*command).status == 77:
        pytest.skip("userfaultfd is not allowed here")
    assert eaves.profile(*command).function("never_run_before")["self_flop"] == 1000
