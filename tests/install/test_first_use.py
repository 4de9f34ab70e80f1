"""What a new user meets: the man page, help, mistypes, colour and progress."""

import re

import pytest
from terminal import on_terminal

from harness import ROOT, refusal
from harness.paths import BUILD


def test_the_man_page_says_all_that_help_does(eaves):
    shown = eaves.native("man", "--warnings=w", "--local-file", BUILD / "src/cli/eaves.man",
                         env={"MANWIDTH": 120, "LC_ALL": "C.UTF-8"}).ok()
    assert shown.stderr == ""
    page = " ".join(shown.stdout.split())
    commands = re.findall(r"^  (\w+)  +[A-Z]", eaves("--help").ok().stdout, re.M)
    assert {"run", "count", "roofs", "report", "compare"} <= set(commands)
    for command in commands:
        text = eaves(command, "--help").ok().stdout
        assert f"eaves {command} " in text.partition("Examples:")[2]
        for line in text.replace("Usage:", "").splitlines():
            assert " ".join(line.split()) in page


def test_the_version_is_the_projects(eaves):
    (version,) = re.findall(r"project\(Eaves VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    assert eaves("--version").ok().stdout == f"eaves {version}\n"


@pytest.mark.parametrize("words, advice", [
    (["--verison"], "--version"),
    (["--view", "roofline"], "name a command first"),
    (["help", "reprot"], "report"),
    (["--generate", "fish"], "man, bash and zsh"),
])
def test_a_mistype_gets_advice(eaves, words, advice):
    assert advice in refusal(eaves(*words))


@pytest.mark.parametrize("env, has_colour", [
    ({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_on_a_terminal(eaves, env, has_colour):
    with on_terminal(eaves, eaves.binary, "count", "true", env=env) as terminal:
        assert ("\x1b" in terminal.read()) == has_colour


def test_long_work_shows_on_a_terminal_and_is_wiped(eaves):
    # The work is long because Eaves waits for the child that is left.
    with on_terminal(eaves, eaves.binary, "count", "sh", "-c",
                     "trap '' HUP; sleep 5 >/dev/null 2>&1 & printf unfinished") as terminal:
        text = terminal.read()
    assert re.match(r"unfinished\r\n(\reaves: collecting the counts, \d+ s)+\r +\r", text), text


def test_long_work_leaves_a_pipe_clean(eaves):
    told = eaves("count", "sh", "-c", "sleep 5 >/dev/null 2>&1 &").ok().stderr
    assert "collecting" not in told and "\x1b" not in told
