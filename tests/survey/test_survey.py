"""`eaves survey`, by perf_event and by the preloaded sampler."""

import os
import signal

import pytest

from harness import build, program
from surveying import SOURCE, cases, line_of, restricted, roughly, total_time


@pytest.fixture(params=["perf", "preloaded"])
def launcher(request):
    return restricted(request.param)


@pytest.fixture
def survey(eaves, launcher):
    def record(*command, **options):
        result = eaves.record(*command, verb="survey", launcher=launcher, **options)
        result.outcome.ok()
        return result
    return record


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2 -no-pie"])
def test_time_lies_under_callers_tail_calls_and_inlined_functions(survey, compiler):
    result = survey(cases(compiler), "shares")
    assert total_time(result.contexts("main", "shares", "heavy", "burn")) == roughly(0.3)
    assert total_time(result.contexts("main", "shares", "light", "burn")) == roughly(0.1)
    assert total_time(result.contexts("main", "shares", "inlined")) == roughly(0.2)
    assert result.function("inlined")["inlined"]
    (line,) = [row for row in result.view("lines")
               if row["file"] == str(SOURCE) and row["line"] == line_of("inlined")]
    assert line["time"] == roughly(0.2)


def test_what_was_not_measured_is_null(survey):
    result = survey(cases(), "light")
    assert [result.summary[key] for key in ("flop", "bytes", "wait_time")] == [None] * 3
    row = result.function("burn")
    assert [row[key] for key in ("self_flop", "self_instructions", "calls")] == [None] * 3
    assert sum(row["self_time"] for row in result.functions()
               if row["name"] != "[eaves]") == pytest.approx(result.summary["time"])


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O1 -fno-pie -no-pie", "clang -O2"])
def test_loops_hold_the_cases_of_their_switch(eaves, compiler):
    result = eaves.record(cases(compiler), "nest", verb="survey")
    loops = {row["line"]: row for row in result.loops("nest")}
    assert loops.keys() == {line_of("outer"), line_of("inner")}
    inner = loops[line_of("inner")]["self_time"]
    assert loops[line_of("outer")]["total_time"] >= inner
    assert inner > 0.9 * result.function("nest")["self_time"]


def test_threads_are_sampled_whatever_they_block(survey):
    result = survey(cases(), "threads")
    assert total_time(result.contexts("start_thread", "worker")) == roughly(0.1)
    assert total_time(result.contexts("start_thread", "c11_worker")) == roughly(0.1)


def test_a_thread_takes_the_place_of_one_that_has_ended(survey):
    result = survey(cases(), "many_threads")
    assert result.summary["threads"] < 10
    assert result.summary["time"] == roughly(40 * 0.005)


def test_children_are_followed_through_fork_and_exec(survey):
    result = survey("sh", "-c", f"{cases()} children; true")
    assert total_time(result.contexts("main", "children", "heavy")) == roughly(0.3)
    assert total_time(result.contexts("main", "light")) == roughly(0.1)


@pytest.mark.parametrize("compiler", ["gcc -O2 -fopenmp", "clang -O2 -fopenmp"])
def test_openmp_workers_lie_under_the_function_that_opened_the_region(survey, compiler):
    result = survey(cases(compiler), "openmp", env={"OMP_WAIT_POLICY": "passive"})
    in_region = total_time(result.contexts("main", "openmp", "burn"))
    assert in_region == pytest.approx(result.function("burn")["total_time"])
    assert in_region == roughly(0.2)


def test_a_library_keeps_its_names_after_it_is_closed(survey):
    library = build(SOURCE, "gcc -O2 -shared -fPIC", "libplugin.so")
    result = survey(cases(), "plugin", os.path.relpath(library, "/"), cwd="/")
    assert result.function("burn")["module"].endswith("libplugin.so")
    assert total_time(result.contexts("main", "plugin", "heavy", "burn")) == roughly(0.3)


def test_recursion_is_folded_so_that_a_long_run_has_no_more_contexts(survey):
    result = survey(cases(), "recursion", 800)
    assert result.function("tree")["contexts"] == 1
    [(tallies,)] = result.sql("SELECT count(*) FROM tallies")
    assert tallies < 40 < result.function("tree")["samples"]


@pytest.mark.parametrize("case, leaf", [("deep", "burn"), ("wrong_tables", "misdescribed")])
def test_a_stack_that_cannot_be_followed_to_its_end_keeps_its_time(survey, case, leaf):
    result = survey(cases(), case)
    assert total_time(result.contexts("[unknown callers]", "...", leaf)) == roughly(0.1)


def test_the_program_keeps_its_signals_and_can_cancel_threads(survey):
    result = survey(cases(), "signals")
    assert total_time(result.contexts("[signal]", "handler", "burn")) == roughly(0.1)
    assert total_time(result.contexts("main", "...", "burn")) == roughly(0.1)


def test_samples_inside_the_loader_and_malloc_wait_for_no_lock(survey):
    assert survey(cases(), "locks").summary["time"] == roughly(0.3)


@pytest.mark.parametrize("name", [
    "time/no_interruptions", "time/no_short_transfers", "signals/every_number",
    "signals/own_profiler", "signals/sigwait", "signals/alternate_stack", "threads/cancel",
    "processes/spawn", "processes/fork_beside_threads", "start/descriptors",
    "contexts/coroutines"])
def test_the_preloaded_sampler_leaves_the_program_as_it_is(eaves, name):
    spec = program(name)
    eaves.profile(*spec.command(), verb="survey", launcher=restricted("preloaded"), env=spec.env,
                  status=spec.exit)


def test_perf_event_leaves_the_environment_as_it_is(eaves):
    eaves.profile("env", verb="survey", launcher=restricted("perf"))


def test_preloading_adds_to_the_environment_only_what_it_needs(eaves):
    env = {"LD_PRELOAD": "libm.so.6"}
    native = eaves.native("env", env=env).stdout.splitlines()
    result = eaves.record("env", verb="survey", launcher=restricted("preloaded"), env=env)
    book, preload = sorted(set(result.outcome.stdout.splitlines()) - set(native))
    assert book.startswith("EAVES_SAMPLES=") and preload.startswith("LD_PRELOAD=libm.so.6:")


def test_a_script_keeps_its_arguments_and_status(eaves, launcher):
    script = eaves.folder / "script"
    script.write_text('#!/bin/sh -e\necho "$0" "$@"; exit 3\n')
    script.chmod(0o755)
    eaves.profile("./script", "a b", verb="survey", launcher=launcher, status=3)


@pytest.mark.parametrize("how", ["user", "preloaded"])
def test_kernel_time_lies_with_its_cause_or_on_a_row_of_its_own(eaves, how):
    result = eaves.record(cases(), "kernel", verb="survey", launcher=restricted(how))
    assert total_time(result.functions("kernel") + result.functions("[kernel]")) == roughly(0.3)


def test_a_static_program_needs_perf_event(eaves):
    static = cases("gcc -O2 -static")
    kept = eaves.record("true", verb="survey").path
    refusal = eaves.native(*restricted("preloaded"), eaves.binary, "survey", "--force", "-o", kept,
                           "--", static, "light")
    assert refusal.status == 125 and "static program" in refusal.stderr
    assert (kept / "rank-0.sqlite").exists()

    result = eaves.record(static, "light", verb="survey", launcher=restricted("perf"))
    assert total_time(result.contexts("main", "light", "burn")) == roughly(0.1)


def test_a_child_that_cannot_be_sampled_has_its_time_shown(eaves):
    result = eaves.record("env", "-i", cases(), "shares", verb="survey",
                          launcher=restricted("preloaded"))
    assert result.function("[not sampled]")["self_time"] == roughly(0.6)
    assert "not sampled" in " ".join(result.summary["notes"])


def test_a_survey_that_was_killed_can_be_read(eaves):
    with eaves.start(*restricted("preloaded"), eaves.binary, "survey", "-o", "cut.eaves", "--",
                     cases(), "waits") as process:
        process.read_line()
        os.kill(process.pid, signal.SIGKILL)
        process.finish()
    result = eaves.result("cut.eaves")
    assert not result.summary["complete"]
    assert result.function("heavy")["total_time"] == roughly(0.3)
