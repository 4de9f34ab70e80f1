"""Calls, bytes and peers of real MPI programs. The expected values follow from their sources."""

import json
import signal
from collections import Counter

import pytest
from mpis import MPICH, OPEN_MPI, messages, mpi_rows, on_both_mpis

from harness import MODES


def calls_in(result, *path):
    return sum(row["calls"] for row in result.contexts(*path))


def moved(result, *path):
    rows = result.contexts(*path)
    return sum(r["mpi_bytes_sent"] for r in rows), sum(r["mpi_bytes_received"] for r in rows)


@on_both_mpis
def test_replacing_sendrecv_shows_in_a_comparison(eaves, mpi):
    a = eaves.record(mpi.build("ring.c"), launcher=mpi.mpirun(2))
    b = eaves.record(mpi.build("ring.c", "-DNONBLOCKING -DWRAPPED"), launcher=mpi.mpirun(2),
                     env=MODES["eager"])
    for result in (a, b):
        assert result.outcome.ok().stdout == "6\n"
        assert result.outcome.stderr.count("Instructions") == 1, "one summary for the job"
        assert (result.summary["ranks"], result.summary["complete"]) == (2, True)
        assert result.function("accumulate")["self_flop"] == 2 * 3 * 100
        assert calls_in(result, "main", "meet", "MPI_Barrier") == 2 * 10
        assert calls_in(result, "main", "mpi_init", "MPI_Init") == 2
        assert messages(result) == {(0, 1): (3, 2400), (1, 0): (3, 2400)}
        assert [(row["name"], row["rank"], row["calls"]) for row in result.view("collectives")] \
            == [("MPI_Barrier", 0, 10), ("MPI_Barrier", 1, 10)]
        for row in result.view("top-down"):
            assert not any(name.startswith("MPI_") for name in row["path"][:-1]), "it is a leaf"
    # Neither a binding nor what Eaves asks of MPI shows.
    assert mpi_rows(a).keys() == {"mpi_init", "MPI_Init", "MPI_Comm_rank", "MPI_Comm_size",
                                  "MPI_Sendrecv", "MPI_Barrier", "MPI_Finalize"}
    assert mpi_rows(a)["MPI_Comm_rank"]["calls"] == 2

    def compare(*arguments):
        outcome = eaves("compare", a.path, b.path, "--format", "json", *arguments).ok()
        return json.loads(outcome.stdout)["rows"]

    for op in ("B/A", "A/B", "B-A", "A-B", "A", "B"):
        calls = {row["name"]: row["calls"] for row in compare("--op", op)}
        assert calls["MPI_Sendrecv; B unmapped"] == (6 if op == "A" else "B missing")
        for name in ("MPI_Isend", "MPI_Recv", "MPI_Waitall"):
            assert calls[f"A unmapped; {name}"] == (6 if op == "B" else "A missing")
        assert calls["MPI_Barrier"] == (1 if "/" in op else 0 if "-" in op else 20)
    (group,) = [row for row in compare("--group", "major", "--op", "B-A") if "MPI" in row["name"]]
    assert (group["name"], group["calls"], group["mpi_bytes"]) == ("MPI", 12, 0)
    assert [(row["sender"], row["bytes"]) for row in compare("--view", "messages")] \
        == [(0, 1), (1, 1)]


@on_both_mpis
def test_fortran_bindings_count_once_under_c_names(eaves, mpi):
    program = mpi.build("bindings.F90", "-fno-inline -fallow-argument-mismatch -w")
    result = eaves.record(program, launcher=mpi.mpirun(2))
    assert result.outcome.ok().stdout.split() == ["2.0"]
    for binding in ("by_header", "by_module", "by_f08"):
        assert calls_in(result, binding, "MPI_Barrier") == 2 * 10
    assert {name: row["calls"] for name, row in mpi_rows(result).items()} == {
        "MPI_Init": 2, "MPI_Comm_rank": 2, "MPI_Barrier": 60, "MPI_Send": 1, "MPI_Recv": 2,
        "MPI_Op_create": 2, "MPI_Reduce_local": 2, "MPI_Isend": 1, "MPI_Irecv": 1, "MPI_Waitall": 2,
        "MPI_Ssend": 1, "MPI_Allreduce": 2, "MPI_Finalize": 2}
    assert messages(result) == {(0, 1): (3, 8 * (3 + 5 + 7))}
    assert moved(result, "MPI_Allreduce") == (2 * 56, 2 * 56)
    assert sum(row["self_flop"] for row in result.contexts("MPI_Reduce_local", "add")) == 2 * 3


def test_mpi4py(eaves):
    """Debian builds it for Open MPI alone."""
    script = ("from mpi4py import MPI\n"
              "world = MPI.COMM_WORLD\n"
              "for _ in range(10): world.Barrier()\n"
              "world.Send(bytearray(77), 1) if world.rank == 0 else world.Recv(bytearray(99))\n")
    result = eaves.record("/usr/bin/python3", "-I", "-c", script, launcher=OPEN_MPI.mpirun(2))
    result.outcome.ok()
    assert mpi_rows(result)["MPI_Barrier"]["calls"] == 2 * 10
    assert messages(result) == {(0, 1): (1, 77)}


# For each function of oddities.c: sender, receiver, messages and bytes.
MESSAGES = {
    "null_process": [(0, 1, 1, 5), (1, 2, 1, 5)],
    "any_source": [(1, 0, 1, 40), (2, 0, 1, 80)],
    "derived_types": [(1, 2, 3, 2 * 16 * (1 + 2 + 3))],
    "split": [(2, 1, 1, 11), (2, 0, 1, 13)],
    "intercommunicator": [(0, 2, 1, 17)],
    "persistent": [(0, 1, 3, 48), (1, 2, 3, 48), (2, 0, 3, 48)],
    "completions": [(1, 0, 5 * 40, 5 * 820)],
    "matched_probe": [(0, 1, 1, 19), (2, 1, 1, 0)],
    "cancelled_and_failed": [],
}
MPI_4_MESSAGES = [(0, 1, 1, 29), (1, 2, 1, 29), (2, 0, 1, 29)]

# Bytes sent and received by ranks 0, 1 and 2.
COLLECTIVES = {
    "MPI_Bcast": [(23, 24), (24, 23), (0, 23)],
    "MPI_Allreduce": [(20, 20)] * 3,
    "MPI_Allgatherv": [(4, 24), (8, 24), (12, 24)],
    "MPI_Alltoall": [(12, 12)] * 3,
    "MPI_Gather": [(8, 0), (8, 24), (8, 0)],
    "MPI_Scatterv": [(0, 8), (48, 16), (0, 24)],
    "MPI_Alltoallw": [(17, 3), (17, 12), (17, 36)],
    "MPI_Reduce_scatter": [(24, 4), (24, 8), (24, 12)],
    "MPI_Exscan": [(8, 0), (8, 8), (8, 8)],
    "MPI_Ireduce": [(28, 0), (28, 0), (28, 28)],
    "MPI_Neighbor_alltoall": [(12, 12), (24, 24), (12, 12)],
}


@on_both_mpis
def test_legal_oddities(eaves, mpi):
    result = eaves.record(mpi.build("oddities.c"), launcher=mpi.mpirun(3))
    assert result.outcome.ok().stdout == "done\n"

    counts, sizes = Counter(), Counter()
    for sender, receiver, count, size in sum(MESSAGES.values(), MPI_4_MESSAGES * (mpi is MPICH)):
        counts[sender, receiver] += count
        sizes[sender, receiver] += size
    assert messages(result) == {pair: (counts[pair], sizes[pair]) for pair in counts}
    assert result.summary["message_bytes_sent"] == sizes.total()
    assert result.summary["message_bytes_received"] == sizes.total()
    for case, flows in MESSAGES.items():
        size = sum(flow[3] for flow in flows) + (24 if case == "intercommunicator" else 0)
        assert moved(result, "main", case) == (size, size), case

    found = {}
    for row in result.view("collectives"):
        found.setdefault(row["name"], []).append((row["bytes_sent"], row["bytes_received"]))
    if mpi is MPICH:
        assert found.pop("MPI_Bcast_init_c") == [(0, 0)] * 3
        assert moved(result, "version_4", "MPI_Start") == (2 * 31, 2 * 2 * 31)
    assert found == COLLECTIVES

    assert moved(result, "MPI_Put") == (3 * 12, 0)
    assert moved(result, "MPI_Get") == (0, 3 * 8)
    assert moved(result, "MPI_File_write_at_all") == (3 * 40, 0)
    assert sum(row["self_flop"] for row in result.contexts("MPI_Reduce_local", "add")) == 3 * 50
    assert calls_in(result, "MPI_Finalize", "farewell", "MPI_Bcast") == 3
    shares = result.view("balance", "--of", "MPI_Gather")
    assert {row["rank"]: row["mpi_bytes"] for row in shares} == {0: 8, 1: 24, 2: 8}


@pytest.mark.parametrize("mpi, flags", [(OPEN_MPI, ""), (MPICH, ""), (MPICH, "-DNONBLOCKING")],
                         ids=["openmpi", "mpich", "mpich-idup"])
def test_handles_may_be_freed_during_their_first_use(eaves, mpi, flags):
    result = eaves.record(mpi.build("freed_handles.c", f"-pthread {flags}"), launcher=mpi.mpirun(2),
                          env={"MALLOC_PERTURB_": 165})
    result.outcome.ok()
    assert messages(result) == {(0, 1): (2, 7 * 8), (1, 0): (1, 0)}


@pytest.mark.parametrize("mpi, flag", [(OPEN_MPI, "--access"), (MPICH, "--access=exact")],
                         ids=["openmpi-bursts", "mpich-exact"])
def test_accesses_are_watched_in_every_rank(eaves, mpi, flag):
    result = eaves.record(mpi.build("ring.c", "-O1"), verb="run", flags=[flag],
                          launcher=mpi.mpirun(2))
    assert result.outcome.ok().stdout == "6\n"
    assert messages(result) == {(0, 1): (3, 2400), (1, 0): (3, 2400)}
    assert result.function("accumulate")["self_flop"] == 2 * 3 * 100
    rows = [row for row in result.view("access") if row["function"] == "accumulate"]
    assert {(row["variable"], row["access"]): (row["type"], row["count"]) for row in rows} \
        == {key: ("unit", 2 * 3 * 100)
            for key in [("in", "read"), ("sum", "read"), ("sum", "write")]}


@on_both_mpis
@pytest.mark.parametrize("source", ["fetches.c", "fetches.F90"])
def test_no_op_sends_nothing(eaves, mpi, source):
    result = eaves.record(mpi.build(source), launcher=mpi.mpirun(1))
    result.outcome.ok()
    assert moved(result, "adding") == (48 + 4, 48 + 4)
    assert moved(result, "reading") == (0, 2 * 48 + 4)


def test_threads_share_requests(eaves):
    result = eaves.record(OPEN_MPI.build("threads.c", "-pthread"), launcher=OPEN_MPI.mpirun(2))
    result.outcome.ok()
    assert messages(result) == {(0, 1): (200, 800), (1, 0): (200, 800)}


@pytest.mark.parametrize("env", [{}, {"EAVES_MAX_CONTEXTS": "300"}], ids=["hot", "overflow"])
def test_many_calls(eaves, env):
    """One rank talks to itself, so nobody waits."""
    result = eaves.record(MPICH.build("ring.c", "-DNONBLOCKING"), 50_000, launcher=MPICH.mpirun(1),
                          env=env)
    assert result.outcome.ok().stdout == "50000\n"
    assert mpi_rows(result)["MPI_Recv"]["calls"] == 50_000
    assert messages(result) == {(0, 0): (50_000, 50_000 * 800)}


def check_five_barriers(result):
    assert (result.summary["ranks"], result.summary["complete"]) == (2, False)
    assert [(row["rank"], row["calls"]) for row in result.view("collectives")] == [(0, 5), (1, 5)]
    assert messages(result) == {(1, 0): (1, 4)}


@on_both_mpis
def test_abort(eaves, mpi):
    result = eaves.record(mpi.build("cut_short.c"), launcher=mpi.mpirun(2))
    assert result.outcome.status != 0
    check_five_barriers(result)


@on_both_mpis
def test_scheduler_terminates_the_job(eaves, mpi):
    with eaves.start(*mpi.mpirun(2), eaves.binary, "count", "-o", "job.eaves", "--",
                     mpi.build("cut_short.c"), "wait") as job:
        assert job.read_line() == "ready"
        job.send_signal(signal.SIGTERM)
        job.finish()
    check_five_barriers(eaves.result("job.eaves"))
