"""Waits and efficiencies, against what the programs measure with their own clocks."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from pytest import approx

from harness import build
from mpi.mpis import MPICH, OPEN_MPI, on_both_mpis

HERE = Path(__file__).parent
INCLUDE = HERE.parents[1] / "include"
on_both_runtimes = pytest.mark.parametrize("compiler", ["gcc", "clang"])
# The kind, the location, the time, the other end's location, and the length.
OTF2_MESSAGE = re.compile(
    r"^MPI_I?(SEND|RECV) +(\d+) +(\d+) +\w+: \d+ \(.*?<(\d+)>\).*Length: (\d+)", re.MULTILINE)


def job(eaves, mpi, source, ranks, *arguments, flags=()):
    program = build(HERE / source, f"mpicc.{mpi.name} -O2 -fno-optimize-sibling-calls")
    return eaves.record(program, *arguments, verb="run", flags=["--access=off", *flags],
                        launcher=mpi.mpirun(ranks))


def check_plants(result, unit, count):
    """Each line names a function, a pattern, who waits, who is late, the cause and the time."""
    plants = [line.split() for line in result.outcome.stdout.splitlines()
              if not line.startswith("times")]
    assert len(plants) == count, str(result.outcome)
    for function, pattern, who, late, cause, seconds in plants:
        rows = [row for row in result.view("waits") if function in row["path"]
                and (row["pattern"], row[unit]) == (pattern, int(who))]
        found = sum(row["time"] for row in rows
                    if (row[f"cause_{unit}"], row["cause"]) == (int(late), cause))
        assert found == approx(float(seconds), rel=0.1, abs=0.02), (function, rows)
        assert found > 0 and not any(row["estimated"] for row in rows)


def check_exports(eaves, result):
    """Both formats have the messages that the counters have, and none arrives before it is sent."""
    counted = {(row["sender"], row["receiver"]): (row["messages"], row["bytes"])
               for row in result.view("messages")}
    eaves("export", result.path, "--to", "otf2", "-o", "trace").ok()
    printed = eaves.native("otf2-print", "-Werror", "trace/traces.otf2").ok()
    assert printed.stderr == ""
    sent, received = defaultdict(list), defaultdict(list)
    for kind, own, time, other, size in OTF2_MESSAGE.findall(printed.stdout):
        if "SEND" in kind:
            sent[int(own), int(other)].append((int(time), int(size)))
        else:
            received[int(other), int(own)].append((int(time), int(size)))
    for ends in (sent, received):
        assert counted == {pair: (len(rows), sum(size for _, size in rows))
                           for pair, rows in ends.items()}
    assert all(send[0] <= receive[0] for pair in sent
               for send, receive in zip(sent[pair], received[pair]))
    again = eaves("export", result.path, "--to", "otf2", "-o", "trace")
    assert again.status == 125 and "exists" in again.stderr

    events = json.loads(eaves("export", result.path, "--to", "perfetto").ok().stdout)["traceEvents"]
    starts, ends = ({event["id"]: event["ts"] for event in events if event["ph"] == phase}
                    for phase in "sf")
    assert len(starts) == sum(count for count, _ in counted.values())
    assert starts.keys() == ends.keys() and all(starts[id] <= ends[id] for id in starts)
    phases = Counter(event["ph"] for event in events)
    assert phases["B"] == phases["E"] > 0


def test_the_cause_in_a_script_is_its_own_function(eaves):
    result = eaves.record("/usr/bin/python3", HERE / "late.py", verb="run",
                          flags=["--access=off"], launcher=OPEN_MPI.mpirun(2))
    longest = max((row for row in result.view("waits") if "exchange" in row["path"]),
                  key=lambda row: row["time"])
    assert (longest["rank"], longest["cause_rank"], longest["cause"]) == (0, 1, "compress")


@on_both_mpis
def test_each_pattern_of_mpi_has_its_time_and_its_cause(eaves, mpi):
    result = job(eaves, mpi, "ranks.c", 3)
    check_plants(result, "rank", 15)
    assert result.summary["threads"] == 3, "MPI's own threads are left out"
    check_exports(eaves, result)

    (chained,) = [row for row in result.view("waits")
                  if "chain" in row["path"] and row["rank"] == 2]
    assert (chained["late_rank"], chained["cause_rank"]) == (1, 0)
    pairs = {(row["sender"], row["receiver"]): row for row in result.view("messages")}
    assert (pairs[1, 0]["min_bytes"], pairs[1, 0]["max_bytes"]) == (8, 1 << 18)
    assert pairs[1, 0]["max_duration"] >= 0.04
    reductions = [row for row in result.view("collectives") if row["name"] == "MPI_Allreduce"]
    assert [row["max_bytes"] for row in reductions] == [4, 4, 4]
    assert reductions[0]["max_duration"] >= reductions[0]["late_time"] > 0.03


@on_both_runtimes
def test_each_pattern_of_openmp_has_its_time_and_its_cause(eaves, compiler):
    program = build(HERE / "threads.c", f"{compiler} -O2 -fopenmp -I{INCLUDE}")
    result = eaves.record(program, verb="run", flags=["--access=off"])
    check_plants(result, "thread", 6)

    busy = sum(row["end"] - row["begin"] for row in result.view("timeline")
               if row["state"] == "blocked")
    assert busy >= 20 * 0.01 + 0.5, "the tasks and the last region sleep, which is no waiting"

    length, *useful, alone = map(float, result.outcome.stdout.split("times")[1].split())
    (region,) = [row for row in result.view("efficiency") if row["name"] == "[region uneven]"]
    assert region["parallel_efficiency"] == approx(sum(useful) / 2 / length, abs=0.05)
    assert region["load_balance"] == approx(sum(useful) / 2 / max(useful), abs=0.05)
    assert region["serial_fraction"] == approx(alone / length, abs=0.05)

    eaves("export", result.path, "--to", "otf2", "-o", "threads.otf2").ok()
    printed = eaves.native("otf2-print", "-Werror", "threads.otf2").ok().stdout
    assert len(re.findall(r"ENTER.*\[parallel region]", printed)) >= 2 * 8
    assert len(re.findall(r"ENTER.*\[region uneven]", printed)) == 1

    loops = [row for row in result.view("bottom-up") if row["kind"] == "loop"
             and "omp" in row["module"] and row["self_time"] > 0.01]
    assert not loops and result.function("[waiting in OpenMP]")["self_time"] > 0


@on_both_runtimes
@pytest.mark.parametrize("flags", ["-g", "-g0", "-g -DWRAPPED"])
def test_a_lock_that_is_taken_too_often_to_follow_has_its_holder_as_cause(eaves, compiler, flags):
    program = build(HERE / "locks.c", f"{compiler} -O2 -fopenmp {flags}")
    result = eaves.record(program, verb="run", flags=["--access=off"])
    rows = [row for row in result.view("waits") if row["pattern"] == "lock" and row["thread"] == 0]

    def waited(phase, cause):
        return sum(row["time"] for row in rows if phase in row["path"]
                   and (row["cause_thread"], row["cause"]) == (1, cause))

    planted, off_core = map(float, result.outcome.stdout.split())
    assert 0.9 * planted <= waited("one_long_hold", "flush") <= 1.1 * planted + max(off_core, 0)
    longest = max((row for row in rows if row["cause"] == "flush"), key=lambda row: row["time"])
    assert (longest["estimated"], longest["cause_blocked"], longest["waits"]) == (True, True, None)
    assert waited("many_short_holds", "update") > 0
    assert not {"prepare", "hold_another_lock"} & {row["cause"] for row in rows}


@on_both_runtimes
def test_nobody_waits_for_a_lock_of_its_own(eaves, compiler):
    result = eaves.profile(build(HERE / "own_locks.c", f"{compiler} -O2 -g -fopenmp"), verb="run")
    assert result.function("omp_set_lock")["calls"] == 2 * 2_000_000
    assert not [row for row in result.view("waits") if row["pattern"] == "lock"]


@pytest.mark.parametrize("budget", ["32M", "1M"])
def test_short_waits_and_a_stall_are_found_within_any_budget(eaves, budget):
    result = job(eaves, OPEN_MPI, "steps.c", 2, 30_000, flags=["--event-budget", budget])
    times = sorted(tuple(map(float, line.split())) for line in result.outcome.stdout.splitlines())
    length, useful = max(row[1] for row in times), [row[2] for row in times]

    rows = [row for row in result.view("waits") if row["name"] == "MPI_Recv"]
    waited, off_core = times[0][3:]
    # Without the send, a receive that lost its core looks like one that waited.
    most = 1.1 * waited + (max(off_core, 0) if budget == "1M" else 0)
    assert 0.9 * waited <= sum(row["time"] for row in rows) <= most
    assert {(row["cause_rank"], row["estimated"]) for row in rows} == {(1, budget == "1M")}
    assert sum(row["time"] for row in rows if row["cause"] == "stall") > 0.3
    assert all(file.stat().st_size < 1 << 20 for file in result.path.glob("*.events"))

    (whole,) = result.view("efficiency")
    assert whole["parallel_efficiency"] == approx(sum(useful) / 2 / length, abs=0.07)
    assert whole["load_balance"] == approx(sum(useful) / 2 / max(useful), abs=0.07)
    assert result.summary["load_balance"] == whole["load_balance"]
    path = {row["name"]: row for row in result.view("critical-path")}
    assert sum(row["time"] for row in path.values()) == approx(whole["time"], rel=0.1)
    assert "late-rank" in {row["rule"] for row in result.view("advice") if row["name"] == "stall"}

    summary = result.report()
    assert summary.index("Efficiency") < summary.index("Blocked") < summary.index("Hottest")
    for view, key in (("waits", "time"), ("efficiency", "load_balance")):
        same = eaves("compare", result.path, result.path, "--view", view, "--format", "json").ok()
        assert {row[key] for row in json.loads(same.stdout)["rows"]} == {1}


def test_events_outlive_a_crash(eaves):
    program = build(HERE / "steps.c", "mpicc.mpich -O2 -fno-optimize-sibling-calls")
    eaves.native(*MPICH.mpirun(2), eaves.binary, "run", "--access=off", "-o", "job", "--", program,
                 100, "crash")
    result = eaves.result("job")
    calls = [row for row in result.view("timeline") if row["name"] in ("MPI_Send", "MPI_Recv")]
    assert sum((row["rank"], row["state"]) == (1, "running") for row in calls) == 50
    last = max(calls, key=lambda row: row["begin"] if row["rank"] == 0 else 0)
    assert last["end"] > max(row["end"] for row in calls if row["rank"] == 1) + 0.2


def test_a_rank_outside_eaves_hangs_nothing_and_is_still_blamed(eaves):
    program = build(HERE / "steps.c", "mpicc.openmpi -O2 -fno-optimize-sibling-calls")
    eaves.native(*OPEN_MPI.mpirun(1), eaves.binary, "run", "--access=off", "-o", "job", "--",
                 program, 10, ":", "-n", 1, program, 10).ok()
    first = max((row for row in eaves.result("job").view("waits") if row["name"] == "MPI_Recv"),
                key=lambda row: row["time"])
    assert (first["cause_rank"], first["cause"], first["estimated"]) == (1, None, True)


def test_a_result_without_events_says_so(eaves):
    result = eaves.record("true", verb="run", flags=["--event-budget", "0"])
    assert not list(result.path.glob("*.events"))
    for view in ("waits", "efficiency", "critical-path", "timeline"):
        assert result.view(view) == [] and "has no events" in result.report("--view", view)
    assert "has no events" in eaves("export", result.path, "--to", "perfetto").stderr
    for budget in ("100", "2G", "lots", "-1M"):
        outcome = eaves("run", f"--event-budget={budget}", "--", "true")
        assert outcome.status == 125 and "from 1M to 1000M" in outcome.stderr


def test_damaged_events_leave_the_counts_readable(eaves):
    result = eaves.record("sleep", 0.1, verb="run")
    assert any(row["state"] == "blocked" for row in result.view("timeline"))
    file = result.path / "rank-0.events"
    file.write_bytes(file.read_bytes()[:-3])
    summary = eaves.result(result.path).summary
    assert any("rank-0.events is damaged" in note for note in summary["notes"])
    assert summary["instructions"] == result.summary["instructions"]
