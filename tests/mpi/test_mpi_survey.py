"""A survey of an MPI job, and a run that takes each rank's times from it."""

import pytest
from mpis import MPICH


def test_a_job_takes_its_times_from_a_survey_of_as_many_ranks(eaves):
    program = MPICH.build("late_rank.c")
    survey = eaves.record(program, verb="survey", launcher=MPICH.mpirun(2))
    assert survey.summary["ranks"] == 2
    assert survey.function("compute")["total_time"] == pytest.approx(0.3, rel=0.5)
    barrier = survey.function("MPI_Barrier")
    assert barrier["self_time"] == barrier["total_time"] > 0

    flags = ["--time-from", survey.path]
    result = eaves.record(program, verb="run", flags=flags, launcher=MPICH.mpirun(2))
    (context,) = result.contexts("main", "MPI_Barrier")
    assert (context["calls"], context["self_time"]) == (2, pytest.approx(barrier["self_time"]))

    alone = eaves("run", *flags, "--", program)
    assert alone.status == 125 and "2 ranks, not 1" in alone.stderr
