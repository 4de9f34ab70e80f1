"""What `eaves run` and `eaves count` print, return and leave behind."""

import os
import shlex

import pytest

from harness import refusal
from kernels import WORK, kernels


def test_count_prints_to_stderr_and_stores_nothing(eaves):
    outcome = eaves("count", "--", kernels(), "x").ok()
    assert outcome.stdout == "<x>"
    assert f"{WORK + 1000:,}" in outcome.stderr
    assert not os.listdir(eaves.folder)


@pytest.mark.parametrize("separator", [["--"], []])
def test_the_programs_arguments_are_its_own(eaves, separator):
    arguments = ["-o", "--help", "--", "", "[a,b]", "++", "é x"]
    outcome = eaves("count", *separator, kernels(), *arguments).ok()
    assert outcome.stdout == "".join(f"<{argument}>" for argument in arguments)


def test_the_exit_status_is_the_programs(eaves):
    assert eaves("count", "--", "sh", "-c", "exit 3").status == 3
    assert eaves("count", "--", "sh", "-c", "kill -TERM $$").status == 128 + 15


def test_a_closed_stderr_stays_closed_and_harms_nothing(eaves):
    script = '"$0" count -o r.eaves -- test ! -e /proc/self/fd/2 2>&-'
    eaves.native("sh", "-c", script, eaves.binary).ok()
    assert eaves.result("r.eaves").summary["complete"]


def test_default_names_are_unique_and_report_takes_the_newest(eaves):
    eaves("run", "--", kernels(2000)).ok()
    os.utime(eaves.folder / "kernels.eaves" / "rank-0.sqlite", (0, 0))
    eaves("run", "--", kernels(4000)).ok()
    assert sorted(os.listdir(eaves.folder)) == ["kernels-2.eaves", "kernels.eaves"]
    assert "5,000" in eaves("report").ok().stdout
    assert "3,000" in eaves("report", "kernels").ok().stdout


def test_the_last_line_is_a_command_that_works(eaves):
    text = eaves("run", "-o", "-it's é.eaves", "--", kernels()).ok().stderr
    for _ in range(4):
        command = shlex.split(text.splitlines()[-1])
        assert command[:2] == ["eaves", "report"]
        text = eaves(*command[1:]).ok().stdout


def test_a_result_is_replaced_only_by_force_and_only_its_own_files(eaves):
    result = eaves.record(kernels())
    before = (result.path / "rank-0.sqlite").read_bytes()
    (result.path / "notes.txt").write_text("mine")
    (result.path / "rank-1.sqlite").write_bytes(before)

    assert "--force" in refusal(eaves("count", "-o", result.path, "--", "echo", "ran"))
    refusal(eaves("count", "--force", "-o", result.path, "--", "./missing"), 127)
    assert (result.path / "rank-0.sqlite").read_bytes() == before

    eaves("count", "--force", "-o", result.path, "--", kernels(2000)).ok()
    assert eaves.result(result.path).summary["flop"] == 3000
    assert sorted(os.listdir(result.path)) == ["notes.txt", "rank-0.sqlite"]


@pytest.mark.parametrize("target", ["data", "data/report.html"])
def test_force_spares_what_is_no_result(eaves, target):
    (eaves.folder / "data").mkdir()
    (eaves.folder / "data" / "report.html").write_text("mine")
    assert "not a result" in refusal(eaves("count", "--force", "-o", target, "--", "echo", "ran"))
    assert (eaves.folder / "data" / "report.html").read_text() == "mine"


def test_bad_input_is_refused_before_anything_is_made(eaves):
    (eaves.folder / "text").write_text("hello\n")
    refusal(eaves("run", "--", "./missing"), 127)
    refusal(eaves("run", "--", "./text"), 126)
    assert "no/such" in refusal(eaves("run", "-o", "no/such.eaves", "--", "echo", "ran"))
    assert "PROGRAM" in refusal(eaves("run"))
    assert os.listdir(eaves.folder) == ["text"]


def test_version_and_help(eaves):
    assert eaves("--version").ok().stdout.startswith("eaves 0.")
    for command in ([], ["run"], ["count"], ["report"], ["compare"]):
        assert "Examples:" in eaves(*command, "--help").ok().stdout


@pytest.mark.parametrize("arguments, meant", [
    (["reprot"], "report"),
    (["report", "--veiw", "lines"], "--view"),
    (["report", "--view", "topdown"], "top-down"),
    (["report", "--format", "jsno"], "json"),
])
def test_a_slip_gets_the_nearest_match(eaves, arguments, meant):
    assert f"did you mean '{meant}'" in refusal(eaves(*arguments))
