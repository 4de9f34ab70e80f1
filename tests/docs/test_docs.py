"""Runs the commands that README.md and docs/ show, each page's in order in a folder of its own."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from pages import commands_in

from harness import EAVES, ROOT, Eaves, build

APP = Path(__file__).with_name("app.c")
PAGES = {str(path.relative_to(ROOT)): path.read_text()
         for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
COMMANDS = {name: commands_in(text) for name, text in PAGES.items()}

# The results that pages read without making them. All others are of one process.
RANKS = {"job.eaves": 2, "two.eaves": 2, "four.eaves": 4}
FLAGS = {"after.eaves": "-Dsolve=solve_blocked"}
MPI_SETTINGS = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
                "OMPI_MCA_rmaps_base_oversubscribe": 1, "OMPI_MCA_btl": "self,vader",
                "OMPI_MCA_pml": "ob1", "OMPI_MCA_mpi_yield_when_idle": 1,
                "OMPI_MCA_hwloc_base_binding_policy": "none"}


def app(with_mpi, flags=""):
    return build(APP, f"{'mpicc -DWITH_MPI' if with_mpi else 'gcc'} -O2 {flags}")


@pytest.fixture(scope="module")
def result_named(tmp_path_factory):
    eaves = Eaves(tmp_path_factory.mktemp("results"))

    def make(name):
        ranks, flags = RANKS.get(name), FLAGS.get(name, "")
        path = eaves.folder / f"{ranks}{flags}.eaves"
        if not path.exists():
            launcher = ["mpirun", "-n", ranks] if ranks else []
            eaves.native(*launcher, EAVES, "run", "-o", path, "--", app(False, flags),
                         env=MPI_SETTINGS).ok()
        return path

    return make


def run_page(eaves, result_named, commands):
    script = "\n".join(commands.shell)
    assert not re.search(r"\b(sudo|apt|apt-get|dpkg)\b", script), "mark this block as not run"
    shutil.copy(app("mpirun" in script), eaves.folder / "app")
    made = set(re.findall(r"-o (\w+\.eaves)", script))
    needed = set(re.findall(r"\b\w+\.eaves\b", "\n".join(commands.shell + commands.python))) - made
    # `eaves report` alone takes the newest result.
    for name in needed or {"earlier.eaves"}:
        shutil.copytree(result_named(name), eaves.folder / name)

    stubs = eaves.folder / ".stubs"
    stubs.mkdir()
    (stubs / "xdg-open").symlink_to(shutil.which("true"))
    settings = MPI_SETTINGS | {"PATH": f"{EAVES.parent}:{stubs}:{eaves.environment['PATH']}",
                               "HOME": eaves.folder}
    outcome = eaves.native("bash", "-euxo", "pipefail", "-c", script, env=settings).ok()
    if commands.python:
        eaves.native(sys.executable, "-c", "\n".join(commands.python)).ok()
    return outcome


@pytest.mark.parametrize("page", [name for name, commands in COMMANDS.items()
                                  if commands.shell + commands.python and "tutorial" not in name])
def test_commands_work(eaves, result_named, page):
    run_page(eaves, result_named, COMMANDS[page])


def test_tutorial_finds_and_mends_the_stride(eaves, result_named):
    outcome = run_page(eaves, result_named, COMMANDS["docs/tutorial.md"])
    traces = re.findall(r"^trace \d+$", outcome.stdout, re.MULTILINE)
    assert len(traces) >= 2 and len(set(traces)) == 1
    assert "Interchange the loops" in outcome.stdout

    before, after = (eaves.result(name).summary for name in ("before.eaves", "after.eaves"))
    assert before["flop"] == after["flop"] == 2 * 800**3 + 800
    assert after["instructions"] < before["instructions"] / 1.5


@pytest.mark.parametrize("command, reason", [
    pytest.param(command, reason, id=f"{page}: {command.split('  #')[0].strip()}")
    for page, commands in COMMANDS.items() for command, reason in commands.skipped])
def test_command_that_cannot_run_here(command, reason):
    pytest.skip(f"{command.split('  #')[0].strip()}: {reason}")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
                              for title in titles], f"{target}#{anchor}"


def test_commands_are_found_and_left_out_as_marked():
    commands = commands_in("```sh\na\n```\n<!-- not run: why -->\n```sh\nb\nc\n```\n"
                           "<!-- not run `d`: slow -->\n```sh\nd 1\ne\n```\n```\noutput\n```\n"
                           "| `eaves report --top 3` | `eaves report RESULT` | `eaves run` |\n")
    assert commands.shell == ["a", "e", "eaves report --top 3"]
    assert commands.skipped == [("b", "why"), ("d 1", "slow")]
