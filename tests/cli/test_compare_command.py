"""`eaves compare` on two builds of one program."""

import json

import pytest

from harness import Eaves, refusal
from kernels import kernels


@pytest.fixture(scope="module")
def compare(tmp_path_factory):
    eaves = Eaves(tmp_path_factory.mktemp("compare"))
    a = eaves.record(kernels(1000)).path
    b = eaves.record(kernels(5000, "-DREVISED")).path
    return lambda *arguments: eaves("compare", a, b, *arguments)


def rows_of(outcome):
    return {row["name"]: row for row in json.loads(outcome.ok().stdout)["rows"]}


def test_functions_map_by_name_and_loops_across_shifted_lines(compare):
    outcome = compare("--format", "json")
    assert json.loads(outcome.stdout)["op"] == "B/A"
    rows = rows_of(outcome)
    assert rows["kernel"]["self_flop"] == 3
    assert rows["loop at kernels.c:15; loop at kernels.c:104"]["iterations"] == 3
    assert rows["helper; B unmapped"]["calls"] == "B missing"
    assert rows["A unmapped; assistant"]["calls"] == "A missing"
    assert rows["main"]["self_flop"] == "undefined"


def test_renamed_functions_and_another_operation(compare):
    rows = rows_of(compare("--format=json", "--view=top-down", "--op=A-B", "--map",
                           "helper=assistant"))
    assert rows["helper; assistant"]["calls"] == 0
    assert rows["often"]["total_flop"] == -4000


def test_text_has_the_operation_as_its_first_header(compare):
    headers = [line.split() for line in compare("--op", "B-A").ok().stdout.splitlines()
               if "Self FLOP" in line]
    assert [words[0] for words in headers] == ["B-A"]


def test_each_side_has_its_own_grouping(compare):
    assert rows_of(compare("--format=json", "--group=major"))["Application"]["self_flop"] == 3
    rows = rows_of(compare("--format=json", "--group-a=major"))
    assert {row["self_flop"] for row in rows.values()} == {"A missing", "B missing"}
    assert "--group-a major" in compare("--group-a=major").ok().stdout, "in the next command"


def test_fail_above_sets_the_exit_status(compare):
    compare("--fail-above", "self_flop=200").ok()
    outcome = compare("--fail-above", "self_flop=199")
    assert outcome.status == 1
    assert "self_flop of kernel went from 2,000 to 6,000" in outcome.stderr
    assert "METRIC=PERCENT" in refusal(compare("--fail-above", "self_flop=much"))


def test_the_gate_is_in_json_too(compare):
    outcome = compare("--format=json", "--fail-above", "flop=100")
    gate = json.loads(outcome.stdout)["gate"]
    assert (outcome.status, gate["passed"]) == (1, False)
    assert [(row["verdict"], row["name"], row["a"], row["b"]) for row in gate["rows"]] \
        == [("failed", "whole program", 2000, 6000)]


def test_the_share_from_which_a_row_counts_can_be_set(compare):
    """The kernel's 4,000 more FLOPs are two thirds of B's."""
    assert compare("--fail-above", "self_flop=1", "--min-share", "66").status == 1
    compare("--fail-above", "self_flop=1", "--min-share", "67").ok()
    assert "percentage" in refusal(compare("--fail-above", "flop=1", "--min-share", "-1"))
    assert "--fail-above" in refusal(compare("--min-share", "1"))


def test_a_run_that_failed_does_not_pass_for_doing_less(eaves):
    good, bad = eaves.record(kernels(1000)).path, eaves.record("false").path
    outcome = eaves("compare", good, bad, "--fail-above", "flop=1")
    assert outcome.status == 1
    assert "B ended with exit status 1" in outcome.stderr
    assert "The exit statuses differ: 0 in A, 1 in B." in " ".join(outcome.stdout.split())


def test_markdown_has_the_verdict_and_the_table(compare):
    outcome = compare("--format=markdown", "--fail-above", "self_flop=100")
    assert outcome.status == 1
    assert outcome.stdout.startswith("### The gate failed\n")
    assert "| `kernel` | failed | self_flop | went from 2,000 to 6,000 | " in outcome.stdout
    assert "| **3.00x** |" in outcome.stdout


def test_markdown_keeps_the_users_text_as_code(eaves):
    program = kernels(1000)
    a = eaves.record(program).path
    b = eaves.record(program, "`` @team <b>\n# x").path
    eaves("compare", a, b, "-o", "comment.md").ok()
    (line,) = [line for line in (eaves.folder / "comment.md").read_text().splitlines()
               if "@team" in line]
    _, command, rest = line.split("```")
    assert "@team <b>" in command and "# x" in command and rest == ")"


def test_there_is_no_call_graph(compare):
    assert "no call graph" in refusal(compare("--view", "callers"))
