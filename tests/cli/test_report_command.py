"""`eaves report`: its views and formats, and results that are damaged or partial."""

import csv
import io
import json
import os
import re

import pytest

from harness import ROOT, Eaves, refusal, wait_until
from kernels import WORK, as_job, kernels

VIEWS = ["summary", "bottom-up", "top-down", "analytics --of kernel", "lines", "roofline",
         "balance", "callers --of kernel"]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return Eaves(tmp_path_factory.mktemp("report")).record(kernels(), verb="run")


@pytest.mark.parametrize("view", VIEWS)
def test_csv_holds_what_json_holds(result, view):
    rows = result.view(*view.split())
    table = list(csv.DictReader(io.StringIO(result.report("--format", "csv", "--view",
                                                          *view.split()))))
    assert rows and len(table) == len(rows)
    for row, fields in zip(rows, table):
        assert list(fields) == list(row)
        for key, value in row.items():
            field = fields[key]
            assert value == (field if isinstance(value, str) else json.loads(field or "null")), key


@pytest.mark.parametrize("view", VIEWS)
def test_text_fits_and_is_plain_in_a_pipe(eaves, result, view):
    text = eaves("report", result.path, "--view", *view.split(), env={"COLUMNS": 60}).ok().stdout
    *lines, command = text.splitlines()
    assert max(map(len, lines)) <= 60
    assert command.startswith("  eaves report ")
    assert "\x1b" not in text


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_has_colour_unless_no_color_is_set(eaves, result, no_color):
    reader, terminal = os.openpty()
    eaves("report", result.path, "--top", 1, stdout=terminal,
          env={"NO_COLOR": no_color, "TERM": "xterm"}).ok()
    text = os.read(reader, 1 << 16)
    os.close(reader)
    os.close(terminal)
    assert (b"\x1b[" in text) == (not no_color)


def test_a_context_says_that_it_is_one_of_several(result):
    instances = result.view("top-down", "--of", "kernel")
    assert {row["path"][-2]: row["self_flop"] for row in instances} == {"often": WORK, "rare": 1000}
    text = result.report("--view", "top-down", "--of", "kernel")
    assert "1 of 2 contexts, 0.1% of its FLOPs" in text
    (row,) = result.view("analytics", "--of", "kernel")
    assert sorted(share["total_flop"] for share in row["context_shares"]) == [1000, WORK]


def test_the_flop_rule_is_chosen_when_reading(result):
    (row,) = result.view("bottom-up", "--of", "helper", "--flop-rule", "advisor")
    assert (result.function("helper")["self_flop"], row["self_flop"]) == (0, 1)


def test_groups_from_the_command_line(result):
    rows = result.view("bottom-up", "--group", "major", "--define-group", "Maths=kern*")
    flop = {row["name"]: row["self_flop"] for row in rows if row["name"] != "[eaves]"}
    assert flop == {"Maths": WORK + 1000, "Application": 0, "System": 0}


def test_a_file_gets_the_format_of_its_name(eaves, result):
    assert eaves("report", result.path, "-o", "out.json").ok().stdout == ""
    assert json.loads((eaves.folder / "out.json").read_text())["view"] == "summary"
    assert "No space" in refusal(eaves("report", result.path, "-o", "/dev/full"))


def test_the_manuals_query_gives_the_flops(result):
    (query,) = re.findall(r'"""(.*?)"""', (ROOT / "docs" / "results.md").read_text(), re.S)
    assert result.sql(query) == [("kernel", WORK + 1000)]


def test_what_cannot_be_read_gets_one_line(eaves):
    assert "no result here" in refusal(eaves("report"))
    assert "No such file" in refusal(eaves("report", "missing.eaves"))
    assert "not a result" in refusal(eaves("report", "."))

    result = eaves.record(kernels())
    file = result.path / "rank-0.sqlite"
    assert "did you mean 'kernel'" in refusal(eaves("report", "--of", "kernal"))
    result.sql("PRAGMA user_version = 1000")
    assert "newer" in refusal(eaves("report"))
    file.write_bytes(file.read_bytes()[:5000])
    assert "rank-0.sqlite is damaged" in refusal(eaves("report"))


def test_report_finishes_what_a_killed_eaves_began(eaves):
    script = '"$0"; echo; read line'
    with eaves.start(eaves.binary, "count", "-o", "r.eaves", "--", "sh", "-c", script,
                     kernels()) as running:
        running.read_line()
        assert "still running" in refusal(eaves("report"))
        running.kill()
        running.finish()
    wait_until(lambda: eaves("report").status == 0, "the program has gone too")
    result = eaves.result("r.eaves")
    assert not result.summary["complete"]
    assert result.function("kernel")["self_flop"] == WORK + 1000
    assert os.listdir(result.path) == ["rank-0.sqlite"]


def test_captures_of_another_version_are_kept_for_it(eaves):
    with eaves.start(eaves.binary, "count", "-o", "r.eaves", "--", "sh", "-c",
                     "echo; read line") as running:
        running.read_line()
        running.kill()
        running.finish()
    revision = eaves.folder / "r.eaves" / "rank-0.pending" / "revision"
    own = revision.read_text()
    revision.unlink()
    wait_until(lambda: "another version" in refusal(eaves("report")), "the program has gone too")
    revision.write_text(own)
    eaves("report").ok()


def test_ranks_are_summed_selected_and_grouped(eaves):
    job = eaves.result(eaves.record(kernels()).path)
    as_job(job, 4)
    assert (job.summary["ranks"], job.summary["flop"]) == (4, 4 * (WORK + 1000))
    rows = job.view("balance", "--of", "kernel", "--ranks", "0,2-3")
    assert [(row["rank"], row["calls"]) for row in rows] == [(0, 2), (2, 2), (3, 2)]
    rows = job.view("balance", "--of", "kernel", "--processes", "node")
    assert [(row["host"], row["calls"]) for row in rows] == [("node0", 4), ("node1", 4)]
    assert "ranks 0-3" in refusal(eaves("report", "--ranks", "9"))
    assert "0,4-7" in refusal(eaves("report", "--ranks", "first"))


def test_missing_and_damaged_ranks_are_named_and_the_others_reported(eaves):
    job = eaves.result(eaves.record(kernels()).path)
    as_job(job, 5)
    (job.path / "rank-0.sqlite").write_text("garbage")
    job.sql("UPDATE run SET job = 'another'", rank=3)
    (job.path / "rank-4.sqlite").unlink()
    assert (job.summary["complete"], job.summary["flop"]) == (False, 2 * (WORK + 1000))
    as_csv = eaves("report", "--format", "csv", env={"COLUMNS": 500}).ok()
    for text in (as_csv.stderr, eaves("report", env={"COLUMNS": 500}).ok().stdout):
        assert "incomplete" in text
        assert re.findall(r"rank-(\d)\.sqlite", text) == ["0", "3", "4"]
