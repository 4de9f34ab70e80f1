"""No result and no output file is lost to a job's script, another run, a kill or a full disk."""

import os
import stat

import pytest

from harness import refusal, wait_until
from kernels import WORK, kernels

FLOP = WORK + 1000  # of kernels()


def flop_of_kernel(eaves, name):
    return eaves.result(name).function("kernel")["self_flop"]


@pytest.mark.parametrize("clearing", ['rm -rf "$TMPDIR"/*', 'rm -r "$TMPDIR"',
                                      'find "$TMPDIR" -type f -delete'])
def test_a_script_may_clear_its_temporary_folder(eaves, clearing):
    scratch = eaves.folder / "scratch"
    scratch.mkdir()
    result = eaves.record("sh", "-ec", f'"$0"; {clearing}; "$0"; {clearing} || :', kernels(),
                          env={"TMPDIR": scratch})
    result.outcome.ok()
    assert (result.summary["complete"], result.summary["notes"]) == (True, [])
    assert result.function("kernel")["self_flop"] == 2 * FLOP
    assert os.listdir(result.path) == ["rank-0.sqlite"]
    assert not list(scratch.glob("*"))


def test_a_running_result_is_neither_replaced_nor_called_cut_short(eaves):
    with eaves.start(eaves.binary, "count", "-o", "r.eaves", "--", "sh", "-c",
                     '"$0"; echo; read line', kernels()) as running:
        running.read_line()
        assert "still running" in refusal(eaves("report", "r.eaves"))
        assert "still running" in refusal(eaves("count", "--force", "-o", "r.eaves", "--", "true"))
        running.finish("\n").ok()
    assert flop_of_kernel(eaves, "r.eaves") == FLOP


@pytest.mark.parametrize("killed", [False, True])
def test_the_old_result_stays_until_the_new_one_exists(eaves, killed):
    eaves("count", "-o", "r.eaves", "--", kernels()).ok()
    with eaves.start(eaves.binary, "count", "--force", "-o", "r.eaves", "--", "sh", "-c",
                     '"$0"; echo; read line', kernels(2000)) as running:
        running.read_line()
        assert flop_of_kernel(eaves, "r.eaves") == FLOP
        assert "still running" in eaves.result("r.eaves").summary["notes"][0]
        if killed:
            running.kill()
        running.finish(None if killed else "\n")
    wait_until(lambda: flop_of_kernel(eaves, "r.eaves") == 3000, "the new result is there")
    assert os.listdir(eaves.folder / "r.eaves") == ["rank-0.sqlite"]


def test_a_forced_run_that_cannot_start_or_be_stored_keeps_the_old_result(eaves):
    eaves("count", "-o", "r.eaves", "--", kernels()).ok()
    file = eaves.folder / "r.eaves" / "rank-0.sqlite"
    before = file.read_bytes()
    forced = (eaves.binary, "count", "--force", "-o", "r.eaves", "--", "true")
    refusal(eaves.native(*forced, env={"EAVES_HOT_THRESHOLD": 3}))
    assert os.listdir(file.parent) == [file.name]
    assert eaves.native("prlimit", "--fsize=8192", *forced, env={"TMPDIR": eaves.folder}).status
    assert file.read_bytes() == before


def test_a_forced_run_leaves_its_own_page(eaves):
    for work in (2000, 4000):
        told = eaves("run", "--force", "-o", "r.eaves", "--", kernels(work)).ok().stderr
    assert "next." not in told
    assert set(os.listdir(eaves.folder / "r.eaves")) - {"report.html"} == {
        "rank-0.events", "rank-0.sqlite"}
    assert flop_of_kernel(eaves, "r.eaves") == 5000


@pytest.mark.parametrize("command", [
    ("report", "--format", "json"), ("report", "--format", "html"),
    ("export", "--to", "callgrind"), ("compare", "r.eaves", "--format", "json"),
], ids="-".join)
def test_a_failed_write_leaves_the_file_as_it_was(eaves, command):
    eaves("count", "-o", "r.eaves", "--", kernels()).ok()
    file = eaves.folder / "out"
    file.write_text("mine")
    before = sorted(os.listdir(eaves.folder))
    verb, *options = command
    refusal(eaves.native("prlimit", "--fsize=100", eaves.binary, verb, "r.eaves", *options,
                         "-o", file))
    assert file.read_text() == "mine"
    assert sorted(os.listdir(eaves.folder)) == before


@pytest.mark.parametrize("prepare", [":", "ln disk/out disk/twin"])
def test_a_full_disk_leaves_the_file_as_it_was(eaves, prepare):
    eaves("count", "-o", "r.eaves", "--", kernels()).ok()
    script = f"""mkdir disk; mount -t tmpfs -o size=4k none disk || exit 77
                 echo mine >disk/out; {prepare}
                 "$0" report r.eaves --view top-down --format json -o disk/out; cat disk/out"""
    outcome = eaves.native("unshare", "--map-root-user", "--mount", "sh", "-c", script,
                           eaves.binary)
    if outcome.status != 0:
        pytest.skip("mounting a small disk takes user namespaces")
    assert outcome.stdout == "mine\n" and "No space" in outcome.stderr


def test_an_output_file_keeps_its_links_and_its_mode(eaves):
    eaves("count", "-o", "r.eaves", "--", kernels()).ok()
    text = eaves("report").ok().stdout
    plain, linked, twin, link, dangling = (
        eaves.folder / name for name in ("plain", "linked", "twin", "link", "dangling"))
    for file in (plain, linked):
        file.write_text("old" * len(text))
        file.chmod(0o640)
    os.link(linked, twin)
    link.symlink_to("plain")
    dangling.symlink_to("new")

    for path in (link, linked, dangling):
        eaves("report", "-o", path, umask=0o022).ok()

    assert link.is_symlink() and dangling.is_symlink()
    assert [(path.read_text(), stat.S_IMODE(path.stat().st_mode))
            for path in (plain, twin, dangling)] == [(text, 0o640), (text, 0o640), (text, 0o644)]


def test_pipes_and_descriptors_are_written_to(eaves):
    eaves("count", "-o", "r.eaves", "--", kernels()).ok()
    text = eaves("report").ok().stdout
    script = """mkfifo pipe; cat pipe & "$0" report -o pipe; wait
                echo first >log; "$0" report -o /dev/stdout >>log; cat log"""
    assert eaves.native("sh", "-ec", script, eaves.binary).ok().stdout == f"{text}first\n{text}"
    assert (eaves.folder / "pipe").is_fifo()


def test_a_small_stack_is_the_programs_alone(eaves):
    result = eaves.profile("sh", "-c", 'ulimit -s; "$0"', kernels(), verb="run",
                           launcher=["prlimit", f"--stack={128 << 10}"])
    assert result.function("kernel")["self_flop"] == FLOP
