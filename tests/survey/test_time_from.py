"""`eaves run --time-from`."""

import shutil

import pytest

from harness import build, refusal
from surveying import SOURCE, cases, total_time


def timed_run(eaves, survey, *command):
    result = eaves.record(*command, verb="run", flags=["--time-from", survey.path])
    result.outcome.ok()
    assert result.summary["time"] == pytest.approx(survey.summary["time"], abs=1e-8)
    return result


def refusal_of(eaves, survey, *command):
    outcome = eaves("run", "--time-from", survey.path, "-o", "refused.eaves", "--", *command)
    assert not (eaves.folder / "refused.eaves").exists()
    return refusal(outcome)


def test_each_context_has_its_own_counts_and_the_time_of_the_survey(eaves):
    survey = eaves.record(cases(), "fixed", verb="survey")
    result = timed_run(eaves, survey, cases(), "fixed")
    for path, flop in [(("fixed", "twice", "add"), 200_000_000), (("fixed", "add"), 100_000_000)]:
        (row,) = result.contexts(*path)
        assert row["self_flop"] == flop
        assert row["self_time"] == pytest.approx(total_time(survey.contexts(*path)))
    (loop,), (surveyed,) = result.loops("add"), survey.loops("add")
    assert loop["self_time"] == pytest.approx(surveyed["self_time"])
    assert result.summary["elapsed"] == survey.summary["elapsed"]
    assert sum(row["time"] for row in result.view("lines")) == pytest.approx(result.summary["time"])


def test_a_recursion_gets_all_its_time_however_it_was_folded(eaves):
    survey = eaves.record(cases(), "deep", verb="survey")
    result = timed_run(eaves, survey, cases(), "deep")
    assert result.function("burn")["self_time"] == pytest.approx(
        survey.function("burn")["self_time"])


def test_time_goes_to_the_level_of_a_mutual_recursion_that_did_the_work(eaves):
    program = build(SOURCE.with_name("mutual.c"), "gcc -O1")
    survey = eaves.record(program, verb="survey")
    result = timed_run(eaves, survey, program)
    assert result.function("late")["total_time"] == pytest.approx(
        survey.function("odd")["self_time"], rel=0.05)


def test_time_that_matches_no_context_stays_visible(eaves):
    survey = eaves.record(cases(), "fixed", verb="survey", env={"DETOUR": 1})
    result = timed_run(eaves, survey, cases(), "fixed")
    assert total_time(result.contexts("[only in the survey]", "light", "burn")) == pytest.approx(
        survey.function("burn")["total_time"])


@pytest.mark.parametrize("compiler, case, function", [
    ("gcc -O2", "wrong_tables", "misdescribed"), ("gcc -O2 -fopenmp", "openmp", "burn")])
def test_time_finds_the_callers_that_a_stack_hides(eaves, compiler, case, function):
    survey = eaves.record(cases(compiler), case, verb="survey")
    result = timed_run(eaves, survey, cases(compiler), case)
    assert sum(row["self_time"] for row in result.contexts("main", case, function)) == (
        pytest.approx(survey.function(function)["self_time"]))


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
def test_another_build_is_refused(eaves, flags):
    shutil.copy(cases(f"gcc -O2 {flags}"), eaves.folder / "app")
    survey = eaves.record("./app", "nothing", verb="survey")
    timed_run(eaves, survey, "./app", "nothing")
    shutil.copy(cases(f"gcc -O1 {flags}"), eaves.folder / "app")
    assert "another build of ./app" in refusal_of(eaves, survey, "./app", "nothing")


def test_another_build_of_a_library_is_refused(eaves):
    command = [cases(), "plugin", "./lib.so"]
    shutil.copy(build(SOURCE, "gcc -O2 -shared -fPIC", "libplugin.so"), eaves.folder / "lib.so")
    survey = eaves.record(*command, verb="survey")
    shutil.copy(build(SOURCE, "gcc -O1 -shared -fPIC", "libplugin.so"), eaves.folder / "lib.so")
    assert "lib.so; survey again" in refusal_of(eaves, survey, *command)


def test_another_command_line_is_refused_before_the_program_starts(eaves):
    survey = eaves.record("echo", "a", verb="survey")
    assert "another command line, `echo a`" in refusal_of(eaves, survey, "echo", "b")


def test_a_counted_result_is_no_survey(eaves):
    assert "is no survey" in refusal_of(eaves, eaves.record("echo"), "echo")


def test_the_run_does_not_replace_its_survey(eaves):
    survey = eaves.record("true", verb="survey")
    outcome = eaves("run", "--time-from", survey.path, "-o", survey.path, "--force", "--", "true")
    assert outcome.status == 125 and survey.summary["flop"] is None
