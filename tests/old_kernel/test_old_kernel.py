"""The engine without FSGSBASE, CPU-clock timers and the system calls that RHEL 8 may lack."""

from pathlib import Path

import pytest

from harness import build, check_expectations, program

WORK = 10_000  # in restricts_itself.c
NAMES = ["state/gs_by_system_call", "state/vector_registers", "threads/same_code",
         "threads/raw_clone", "signals/timer_storm", "signals/fault_registers",
         "time/no_interruptions", "start/descriptors"]


@pytest.fixture
def old_kernel():
    return [build(Path(__file__).with_name("as_linux_4_18.c"))]


@pytest.mark.parametrize("name", NAMES)
def test_counts_are_the_same(eaves, old_kernel, name):
    spec = program(name)
    result = eaves.profile(*spec.command(), verb="run", launcher=old_kernel, status=spec.exit,
                           env=spec.env | {"EAVES_OLDEST_KERNEL": 1})
    check_expectations(spec, result)


def test_threads_are_counted_once_the_descriptors_are_used_up(eaves, old_kernel):
    command = [*program("limits/restricts_itself").command(), "inherited-descriptors"]
    result = eaves.profile(*command, launcher=[*old_kernel, "prlimit", "--nofile=64"])
    assert result.summary["flop"] == 3 * WORK


def test_a_thread_local_variable_is_traced(eaves, old_kernel, tmp_path):
    (tmp_path / "own.c").write_text("_Thread_local volatile double own;\n"
                                    "int main(void) { for (int i = 0; i < 99; i++) own += 1; }")
    eaves.native("gcc", "-O1", "-g", "own.c", "-o", "own").ok()
    result = eaves.profile("./own", verb="run", flags=["--access=exact"], launcher=old_kernel,
                           env={"EAVES_OLDEST_KERNEL": 1})
    assert {row["variable"] for row in result.view("access", "--of", "main")} >= {"own"}
