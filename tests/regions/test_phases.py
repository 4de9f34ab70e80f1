"""Each way of marking a solver gives exactly its FLOPs."""

import pytest
from marked import marked, notes, regions

from harness import MODES
from harness.cold import NO_BUDGET
from mpi.mpis import MPICH

SOLVER = 10 * 5000
REST = 70000 + 10 * 300
PAUSED = ["--start-paused"]
ONLY = ["--only", "solver"]

WAYS = {
    "only": ("gcc -O2", "", ["--only", "solve"]),
    "header": ("gcc -O2 -std=gnu99 -Wall -Wextra -Werror", "-DBY_HEADER", PAUSED),
    "header-O0": ("gcc -O0", "-DBY_HEADER", PAUSED),
    "header-static": ("gcc -O2 -static", "-DBY_HEADER -DPAUSES_ITSELF", []),
    "header-clang": ("clang -O2 -Wno-unknown-attributes", "-DBY_HEADER", PAUSED),
    "region": ("gcc -O2", "-DBY_REGION", ONLY),
    "region-c++": ("g++ -O2", "-DBY_REGION", ONLY),
    "ssc": ("gcc -O2", "-DBY_SSC", PAUSED),
    "itt": ("gcc -O2", "-DBY_ITT", PAUSED),
    "itt-found": ("gcc -O2", "-DBY_ITT -DPAUSES_ITSELF", []),
    "likwid": ("gcc -O2", "-DBY_LIKWID -llikwid", ONLY),
    "open-mpi": ("mpicc.openmpi -O2", "-DBY_MPI", PAUSED),
    "mpich": ("mpicc.mpich -O2", "-DBY_MPI", PAUSED),
}

FORTRAN_WAYS = {
    "module": ("gfortran", "", PAUSED),
    "region": ("gfortran", "-DBY_REGION", ONLY),
    "likwid": ("gfortran", "-DBY_LIKWID -I/usr/include -llikwid", ONLY),
    "open-mpi": ("mpif90.openmpi", "-DBY_MPI", PAUSED),
    "mpich": ("mpif90.mpich", "-DBY_MPI", PAUSED),
}

# A process on its own, which needs no daemon and no network.
ALONE = {"OMPI_MCA_ess_singleton_isolated": 1, "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self",
         "UCX_TLS": "self"}


def check_solver_alone(eaves, program, options):
    result = eaves.profile(program, flags=options, env=ALONE)
    assert result.summary["flop"] == SOLVER
    assert sum(row["flop"] for row in result.view("lines")) == SOLVER
    return result


@pytest.mark.parametrize("way", WAYS)
def test_c(eaves, way):
    compiler, flags, options = WAYS[way]
    result = check_solver_alone(eaves, marked("phases.c", compiler, flags), options)
    assert result.function("solve")["calls"] == 10
    assert not result.functions("set_up") and not result.functions("tidy")
    if "mpi" not in way:
        assert f": {REST} FLOP" in notes(result)
        lines = result.view("lines")
        assert sum(row["bytes"] for row in lines) == result.summary["bytes"]


@pytest.mark.parametrize("way", FORTRAN_WAYS)
def test_fortran(eaves, way):
    compiler, flags, options = FORTRAN_WAYS[way]
    check_solver_alone(eaves, marked("phases.F90", compiler, flags), options)


def test_a_region_is_a_row_and_a_dot(eaves):
    result = eaves.profile(marked("phases.c", "gcc -O2", "-DBY_REGION"))
    assert result.summary["flop"] == SOLVER + REST
    assert regions(result) == {"solver": (10, SOLVER)}
    assert not notes(result)
    (context,) = result.contexts("solve")
    assert context["path"][0] == "[region solver]"
    (dot,) = [row for row in result.view("roofline") if row["name"] == "[region solver]"]
    assert dot["flop"] == SOLVER
    assert "[region solver]" in result.outcome.stderr
    assert "[region solver]" in result.report("--of", "solver")
    assert "[region solver]" in result.report("--view", "top-down", "--group", "major")


@pytest.mark.parametrize("settings", [*MODES.values(), NO_BUDGET], ids=[*MODES, "cold"])
def test_a_mark_for_another_tool_is_one_instruction_and_nothing_more(eaves, settings):
    program = marked("foreign_marks.c", "gcc -O2", "")
    result = eaves.profile(program, env=settings)
    assert result.function("spin")["self_instructions"] == 100 * (3 + 4 * 10000)
    assert result.summary["flop"] == 100 * 7


def test_resuming_without_a_pause_suggests_the_option(eaves):
    result = eaves.profile(marked("phases.c", "gcc -O2", "-DBY_SSC"))
    assert result.summary["flop"] == 70000 + SOLVER
    assert "--start-paused" in notes(result)


def test_markers_can_be_compiled_out(eaves):
    result = eaves.profile(marked("phases.c", "gcc -O2", "-DBY_HEADER -DEAVES_DISABLE"))
    assert result.summary["flop"] == SOLVER + REST


def test_a_program_that_never_resumes_says_so(eaves):
    result = eaves.profile(marked("phases.c", "gcc -O2"), flags=PAUSED)
    assert result.summary["flop"] == result.summary["instructions"] == 0
    assert f"while paused: {SOLVER + REST} FLOP" in notes(result)


def test_other_programs_do_not_get_the_itt_variable(eaves):
    assert "ITTNOTIFY" not in eaves("count", "--", "env").ok().stdout
    chosen = {"INTEL_LIBITTNOTIFY64": "mine"}
    shown = eaves("count", *PAUSED, "--", "env", env=chosen).ok().stdout.splitlines()
    assert [line for line in shown if "ITTNOTIFY" in line] == ["INTEL_LIBITTNOTIFY64=mine"]


def test_a_job_counts_no_messages_while_paused(eaves):
    program = marked("exchange.c", "mpicc.mpich -O2")
    result = eaves.profile(program, flags=PAUSED, launcher=MPICH.mpirun(2))
    assert regions(result) == {"solver": (2, 2000)}
    assert [(row["messages"], row["bytes"]) for row in result.view("messages")] == [(1, 800)] * 2
    assert "rank 1: Left out while paused: only rank 0" in notes(result)


def test_only_leaves_out_the_ranks_that_never_call_the_function(eaves):
    program = marked("lone_solver.c", "mpicc.mpich -O2")
    result = eaves.profile(program, flags=["--only", "solve"], launcher=MPICH.mpirun(2))
    assert (result.summary["ranks"], result.summary["flop"]) == (2, 500)
