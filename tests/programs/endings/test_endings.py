"""Nothing is lost when the program or `eaves` dies, and nothing partial reads as whole."""

import json
import os
import select
import signal

import pytest

from harness import MODES, program, wait_until

DEATHS = {
    "fault": signal.SIGSEGV,
    "fault-in-thread": signal.SIGSEGV,
    "fault-while-blocked": signal.SIGSEGV,
    "fault-while-ignored": signal.SIGSEGV,
    "no-stack": signal.SIGSEGV,
    "undefined": signal.SIGILL,
    "abort": signal.SIGABRT,
    "terminate": signal.SIGTERM,
    "broken-pipe": signal.SIGPIPE,
    "kill": signal.SIGKILL,
}


@pytest.mark.parametrize("mode", ["default", "plain"])
@pytest.mark.parametrize("way", DEATHS)
def test_a_program_that_dies_leaves_exact_counts(eaves, way, mode):
    result = eaves.profile(*program("endings/fatal_signals").command(), way, env=MODES[mode],
                           status=128 + DEATHS[way], complete=False)
    assert result.summary["flop"] == 200_001
    assert "incomplete" in result.report().lower()


@pytest.mark.parametrize("number, target", [
    (signal.SIGTERM, "program"), (signal.SIGTERM, "eaves"), (signal.SIGKILL, "program"),
])
def test_a_signal_in_a_hot_loop(eaves, number, target):
    file = eaves.folder / "progress"
    file.write_bytes(bytes(8))

    def progress():
        return int.from_bytes(file.read_bytes(), "little")

    result = eaves.result("signalled.eaves")
    command = program("endings/endless").command()
    with eaves.start(eaves.binary, "count", "-o", result.path, "--", *command) as process:
        pid = int(process.read_line())
        # At one iteration a cycle, a tick of 10 ms is under a tenth of this.
        wait_until(lambda: progress() > 600_000_000, "the loop has run for many ticks")
        os.kill(pid if target == "program" else process.pid, number)
        assert process.finish().status == 128 + number

    result.check_sums()
    assert not result.summary["complete"]
    least = 0.9 * progress() if number == signal.SIGKILL else progress()
    assert least <= result.function("spin")["self_flop"] <= progress() + 1


def test_a_killed_eaves_leaves_no_orphan_and_report_finishes_its_work(eaves):
    result = eaves.result("killed.eaves")
    command = program("endings/waiting").command()
    with eaves.start(eaves.binary, "count", "-o", result.path, "--", *command) as process:
        family = [os.pidfd_open(int(process.read_line())) for _ in range(2)]
        process.kill()
        # Their input is still open, so neither has a reason of its own to end.
        wait_until(lambda: len(select.select(family, [], [], 0)[0]) == 2, "both have ended")
    for descriptor in family:
        os.close(descriptor)

    result.check_sums()
    assert not result.summary["complete"]
    assert result.function("main")["self_flop"] == 2 * 100_000


# Mounts a small disk that only this shell sees, runs the program, and reads what is left.
ON_SMALL_DISK = """
mkdir disk
mount -t tmpfs -o size="$1" none disk
"$2" count -o "$RESULT" -- "$3" >output 2>errors
echo $? >status
"$2" report "$RESULT" --view summary --format json
"""


@pytest.mark.parametrize("size", ["4k", "32k", "128k", "1m"])
@pytest.mark.parametrize("full", ["result", "captures"])
def test_a_full_disk_leaves_nothing_wrong_that_reads_as_whole(eaves, full, size):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if eaves.native(*unshare, "mount", "-t", "tmpfs", "none", eaves.folder).status != 0:
        pytest.skip("mounting a small disk takes user namespaces")
    disk = eaves.folder / "disk"
    places = {"result": {"RESULT": disk / "full.eaves", "TMPDIR": eaves.folder},
              "captures": {"RESULT": "full.eaves", "TMPDIR": disk}}

    report = eaves.native(*unshare, "sh", "-c", ON_SMALL_DISK, "sh", size, eaves.binary,
                          *program("start/linking").command(), env=places[full])

    status, output, errors = ((eaves.folder / name).read_text()
                              for name in ("status", "output", "errors"))
    summary = json.loads(report.stdout)["rows"][0] if report.status == 0 else {"complete": False}
    assert report.status in (0, 125), str(report)
    if summary["complete"]:
        assert size != "4k"
        assert (int(status), output, summary["flop"]) == (3, "done\n", 6000)
    else:
        assert int(status) in (3, 125), errors
        assert "space" in errors or "full" in errors.replace("full.eaves", "")
