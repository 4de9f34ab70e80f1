"""Scripts, input, terminals and children that need more than a header can say."""

import fcntl
import os
import shutil
import signal
import termios

import pytest

from harness import program

NOBODY = 65534


@pytest.fixture
def echo():
    return program("processes/echo").command()[0]


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def test_the_program_reads_all_of_standard_input(eaves, echo):
    result = eaves.profile(echo, input="0123456789" * 20_000)
    assert result.function("main")["self_flop"] == 200_000


@pytest.mark.parametrize("line", ["#!{}\n", "#! \t{}  one  argument \t\n", "#!{} no-newline"])
@pytest.mark.parametrize("launcher", [[], ["env"]], ids=["directly", "by exec"])
def test_a_script_gets_the_arguments_that_the_kernel_would_give(eaves, echo, line, launcher):
    shutil.copy(echo, eaves.folder / "echo")
    script(eaves.folder / "inner", line.format("./echo"))
    script(eaves.folder / "outer", "#!./inner option\n")
    result = eaves.profile(*launcher, "./outer", "last", input="abc")
    assert result.outcome.stdout.startswith("[./echo]\n")
    assert sum(row["self_flop"] for row in result.functions("main")) == 3


def test_all_stages_of_a_shell_pipeline_are_followed(eaves, echo):
    path = script(eaves.folder / "pipeline", '#!/bin/sh\ncd /\n"$1" | tail -c 4 | "$1"\n')
    result = eaves.profile(path, echo, input="123456789\n")
    assert sum(row["self_flop"] for row in result.functions("main")) == 10 + 4


def test_a_preloaded_library_reaches_the_program(eaves):
    _, library = program("start/origin").command()
    result = eaves.profile("env", f"LD_PRELOAD={library}", "grep", "-c", library, "/proc/self/maps")
    assert int(result.outcome.stdout) > 0


def test_a_large_process_forks_twenty_times(eaves):
    result = eaves.record(*program("processes/large_fork").command())
    result.outcome.ok()
    assert result.function("main")["self_flop"] == 20 * 1000


def test_a_setuid_child_runs_natively_and_the_result_says_so(eaves, echo):
    if os.geteuid() != 0 or os.statvfs(eaves.folder).f_flag & os.ST_NOSUID:
        pytest.skip("making another user's setuid program takes root, and a folder that allows it")
    child = shutil.copy(echo, eaves.folder / "privileged")
    os.chown(child, NOBODY, NOBODY)
    os.chmod(child, 0o4755)

    result = eaves.record("sh", "-c", './privileged </dev/null; "$0"', echo, input="abc")

    assert f"[./privileged]\nuser {NOBODY}\n" in result.outcome.ok().stdout
    assert sum(row["self_flop"] for row in result.functions("main")) == 3
    said = result.report("--view", "summary")
    assert "privileged" in said and "setuid" in said


@pytest.mark.parametrize("typed, status, output, flop", [
    ("catch\n", 0, "1 interrupt\n", 20_000),
    ("die\n", 128 + signal.SIGINT, "", 10_000),
])
def test_the_program_owns_the_terminal_and_gets_ctrl_c_once(eaves, typed, status, output, flop):
    command = program("processes/interactive").command()
    result = eaves.result("typed.eaves")
    keyboard, terminal = os.openpty()

    def become_foreground_job():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin, \
            eaves.start(eaves.binary, "count", "-o", result.path, "--", *command, stdin=stdin,
                        preexec_fn=become_foreground_job) as process:
        keys.write(typed.encode())
        assert process.read_line() == "ready"
        keys.write(b"\x03")
        outcome = process.finish()

    assert (outcome.status, outcome.stdout) == (status, output), str(outcome)
    result.check_sums()
    assert result.function("main")["self_flop"] == flop
    assert result.summary["complete"] == (status == 0)
