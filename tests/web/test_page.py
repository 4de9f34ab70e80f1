"""Makes results and their pages, and has Playwright drive those in browsers (*.spec.ts)."""

import base64
import json
import os
import re
import shutil
import zlib
from pathlib import Path

import pytest

from harness import PROGRAMS, ROOT, Eaves, build, wait_until

HERE = Path(__file__).parent
PACKAGES = ROOT / "web" / "node_modules"
MARKUP = "</script><img src=x onerror=\"document.title='broken'\">"


def wide_source():
    """111,110 contexts: each of five levels calls the next from ten lines."""
    parts = ['#include "test.h"\nvolatile double sum;\nKEEP void level5(void) { sum += 1; }']
    for level in range(4, -1, -1):
        head = f"KEEP void level{level}(void)" if level else "int main(void)"
        parts.append(head + " {\n" + f"  level{level + 1}();\n" * 10 + "}")
    return "\n".join(parts)


@pytest.fixture(scope="module")
def eaves(tmp_path_factory):
    """In a folder with the results a and b of two builds, and their pages."""
    eaves = Eaves(tmp_path_factory.mktemp("web"))
    for name, flags in (("a", ""), ("b", "-DREVISED")):
        program = build(HERE / "solver.c", f"gcc -O1 -pthread -lm {flags}")
        eaves("run", "--access", "-o", f"{name}.eaves", "--", program, MARKUP).ok()
    eaves("report", "a", "-o", "a.html").ok()
    eaves("report", "a", "--no-source", "-o", "bare.html").ok()
    eaves("compare", "a", "b", "-o", "change.html").ok()
    return eaves


def data_of(html):
    packed = re.search('<script id="data" type="text/plain">([^<]*)<', html).group(1)
    return zlib.decompress(base64.b64decode(packed)).decode()


def test_the_page_in_a_browser(eaves):
    assert (PACKAGES / "@playwright").exists(), "./check installs what the tests need"
    browsers = {"CHROMIUM": shutil.which("chromium"), "FIREFOX": shutil.which("firefox-esr")}
    assert all(browsers.values()), "./check installs what the tests need"
    (eaves.folder / "wide.c").write_text(wide_source())
    eaves.native("gcc", "-g", "-O1", f"-I{PROGRAMS}/include", "wide.c", "-o", "wide").ok()
    eaves("run", "-o", "wide.eaves", "--", "./wide").ok()
    eaves("report", "wide.eaves", "-o", "wide.html").ok()
    for name, ranks in (("job", 3), ("pair", 2)):
        eaves.native("mpirun.mpich", "-launcher", "fork", "-genv", "UCX_TLS", "self,sm",
                     "-n", ranks, eaves.binary, "run", "--access=off", "-o", f"{name}.eaves", "--",
                     build(HERE / "exchange.c", "mpicc.mpich -O1")).ok()
    eaves.native("mpirun.mpich", "-launcher", "fork", "-genv", "UCX_TLS", "self,sm", "-n", 2,
                 eaves.binary, "run", "--access=off", "-o", "late.eaves", "--",
                 build(HERE.parent / "waits" / "steps.c", "mpicc.mpich -O1"), 2).ok()
    eaves("report", "late", "-o", "late.html").ok()
    eaves("report", "job", "-o", "job.html").ok()
    eaves("compare", "job.eaves", "pair.eaves", "-o", "jobs.html").ok()
    eaves("compare", "a", "b", "--define-group", "Libraries=*.so*", "-o", "libraries.html").ok()
    moved = eaves.folder / "counting.c"
    moved.write_text("\n\n" + (HERE / "counting.c").read_text())
    for name, program in (("nested", build(HERE / "counting.c", "gcc -O1")),
                          ("unrolled", build(moved, "gcc -O1 -DUNROLLED"))):
        eaves("run", "-o", f"{name}.eaves", "--", program).ok()
    eaves("compare", "nested.eaves", "unrolled.eaves", "-o", "counting.html").ok()
    for few in (100, 800):
        eaves("run", "--access=exact", "-o", f"{few}.eaves", "--",
              build(HERE / "either.c", "gcc -O1"), few).ok()
    eaves("compare", "100.eaves", "800.eaves", "-o", "either.html").ok()
    eaves("run", "--access", "-o", "alike.eaves", "--",
          build(HERE / "lookalike_rows_with_a_long_file_name.cpp", "g++ -O1")).ok()
    eaves("count", "-o", "nothing.eaves", "--", "/bin/true").ok()
    eaves("survey", "-o", "surveyed.eaves", "--", "/bin/true").ok()
    for name in ("alike", "nothing", "surveyed"):
        eaves("report", name, "-o", f"{name}.html").ok()

    outcome = eaves.native(
        PACKAGES / ".bin" / "playwright", "test", "--config", HERE, timeout=600,
        env={"NODE_PATH": PACKAGES, "EAVES": eaves.binary, **browsers})
    assert outcome.status == 0, outcome.stdout + outcome.stderr


def test_a_run_leaves_a_page_and_names_it(eaves):
    assert "true.eaves/report.html" in eaves("run", "--", "true").ok().stderr
    assert json.loads(data_of((eaves.folder / "true.eaves" / "report.html").read_text()))


def test_an_ordinary_page_is_small(eaves):
    assert (eaves.folder / "change.html").stat().st_size < 2_000_000


def test_no_source_leaves_source_and_disassembly_out(eaves):
    whole, bare = (data_of((eaves.folder / name).read_text()) for name in ("a.html", "bare.html"))
    for text in ("secret", "sum += field", "addsd"):
        assert text in whole and text not in bare


def test_no_source_is_refused_where_it_would_do_nothing(eaves):
    outcome = eaves("report", "a", "--view", "lines", "--format", "csv", "--no-source")
    assert (outcome.status, outcome.stdout) == (125, "")


def test_the_page_goes_to_stdout_without_a_file(eaves):
    html = eaves("report", "a", "--format", "html").ok().stdout
    assert html == (eaves.folder / "a.html").read_text()


def test_open_hands_the_page_to_the_desktop(eaves, tmp_path):
    opener = tmp_path / "xdg-open"
    opener.write_text('#!/bin/sh\ncp "$1" "$0.part" && mv "$0.part" "$0.html"\n')
    opener.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TMPDIR": tmp_path}
    eaves("report", "a", "--open", env=env).ok()
    opened = tmp_path / "xdg-open.html"
    wait_until(opened.exists, "the page is opened")
    assert opened.read_text() == (eaves.folder / "a.html").read_text()


def test_a_run_succeeds_where_nothing_can_open_its_page(eaves):
    outcome = eaves("run", "--open", "--", "/bin/true", env={"PATH": "/nonexistent"}).ok()
    assert "cannot run xdg-open" in outcome.stderr
