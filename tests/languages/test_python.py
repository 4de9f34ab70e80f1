"""Python functions and lines are rows, with the native work beneath them."""

import re
from pathlib import Path

import pytest

from harness import MODES, NO_BUDGET, false_claims
from oracle.tracee import fix_addresses

HERE = Path(__file__).parent
STEPS = 50_000


def line_of(script, mark):
    lines = (HERE / script).read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if text.endswith(f"@{mark}"))


def flop_on(result, script, mark):
    (row,) = [row for row in result.view("lines")
              if (row["file"], row["line"]) == (str(HERE / script), line_of(script, mark))]
    return row["flop"]


@pytest.mark.parametrize("version", ["3.10", "3.11", "3.12", "3.13"])
def test_plain_python(eaves, runtime, version):
    result = eaves.profile(runtime(f"python{version}"), "-I", "-S", HERE / "plain.py", STEPS)

    horner = result.function("Series.horner")
    assert (horner["language"], horner["calls"]) == ("python", None)
    assert horner["self_flop"] == flop_on(result, "plain.py", "horner") == 2 * (STEPS + 113)
    assert {row["call_line"]: row["self_flop"] for row in result.contexts("main", "Series.horner")
            } == {line_of("plain.py", "first"): 2 * STEPS, line_of("plain.py", "second"): 6}
    (deep,) = result.contexts("<module>", "main", "größe", "Series.horner")
    (threaded,) = result.contexts("Thread.run", "Series.horner")
    assert (deep["self_flop"], threaded["self_flop"]) == (20, 200)
    assert flop_on(result, "plain.py", "generator") == 7
    assert result.function("main")["wait_time"] > 0.05
    assert sum(row["self_flop"] for row in result.contexts("main", "<module>")) == 6
    assert result.functions("_PyEval_EvalFrameDefault") == []


def test_counts_do_not_depend_on_the_tier_or_on_python_frames(eaves):
    command = ["/usr/bin/python3", "-I", "-S", HERE / "plain.py", 100]
    hot = eaves.record(*command, env=MODES["eager"] | {"EAVES_HOT_THRESHOLD": 64})
    plain = eaves.record(*command, flags=["--no-python-frames"])
    assert hot.function("Series.horner")["self_flop"] == 2 * 213
    assert hot.summary["flop"] == plain.summary["flop"]
    assert plain.function("_PyEval_EvalFrameDefault")["language"] is None


@pytest.mark.parametrize("start", ["subprocess.run(command)", "os.system(' '.join(command))",
                                   "os.waitpid(os.posix_spawn(command[0], command, {}), 0)",
                                   "os.execv(command[0], command)"])
def test_the_programs_that_a_script_starts_are_counted(eaves, start):
    command = ["/usr/bin/python3", "-I", "-S", str(HERE / "plain.py"), "100"]
    result = eaves.record("/usr/bin/python3", "-I", "-S", "-c",
                          f"import os, subprocess; command = {command}; {start}")
    assert result.function("Series.horner")["self_flop"] == 2 * 213


def test_numpy_and_its_blas_threads(eaves):
    result = eaves.profile("/usr/bin/python3", HERE / "field.py", verb="run",
                           env={"OPENBLAS_NUM_THREADS": 2})

    assert flop_on(result, "field.py", "add") == 30 * 1024
    assert flop_on(result, "field.py", "multiply") == 2 * 30 * 1024
    assert result.function("Field.relax")["total_flop"] == 3 * 30 * 1024
    # A BLAS may also scale each element of the product, and add it.
    assert 2 * 256 ** 3 <= flop_on(result, "field.py", "blas") <= 2 * 256 ** 3 + 4 * 256 ** 2
    assert result.function("product")["total_flop"] == flop_on(result, "field.py", "blas")
    # The imports have used up their own budget of contexts, and left that of the script.
    assert not result.function("_find_and_load")["total_exact"]
    assert result.function("Field.relax")["total_exact"]

    # The summary gives the script's own lines with their callees, and no line of NumPy.
    section = result.report().split("Hottest Python lines")[1].split("\n\n")[0]
    assert set(re.findall(r"\w+\.py", section)) == {"field.py"}
    for line in (line_of("field.py", "blas"), line_of("field.py", "print")):
        assert re.search(rf"field\.py:{line}\b.* 33\.\d M", section), section


def test_cold_calls_of_extensions_agree_with_the_whole_tree(eaves):
    eaves.native("gcc", "-shared", "-fPIC", HERE / "repeatable.c", "-o", "repeatable.so").ok()
    env = NO_BUDGET | {"PYTHONHASHSEED": 0, "LD_PRELOAD": "./repeatable.so"}
    folded, whole = (eaves.record("/usr/bin/python3", "-S", "-B", HERE / "extensions.py",
                                  flags=["--contexts", contexts], preexec_fn=fix_addresses, env=env)
                     for contexts in ("auto", "all"))
    assert folded.contexts("<module>", "[cold calls]", "deflate") != []
    assert folded.function("wave")["total_flop"] > 0
    assert folded.function("root")["total_flop"] == folded.function("cbrt")["total_flop"] > 0
    assert false_claims(folded, whole) == []


def test_an_unknown_version_keeps_its_c_functions(eaves):
    source = eaves.folder / "python9.c"
    source.write_text("void PyEval_EvalCode(void) {}\nint main(void) { PyEval_EvalCode(); }\n")
    eaves.native("gcc", source, "-o", "python9").ok()
    result = eaves.profile("./python9")
    assert result.function("PyEval_EvalCode")["calls"] == 1
    assert "CPython 3.10 to 3.13" in " ".join(result.outcome.stderr.split())
