"""`eaves compare` on two builds of one program."""

import json

import pytest

from harness import Eaves
from kernels import kernels, refusal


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


def test_there_is_no_call_graph(compare):
    assert "no call graph" in refusal(compare("--view", "callers"))
