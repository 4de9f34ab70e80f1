"""How the analysis of events, and the Timeline tab, grow with the ranks."""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from suite.options import Options
from suite.system import BUILD, EAVES, ROOT, Failure, output_of
from suite.table import Table

from . import cost_of_report
from .synthetic import copy_to_ranks

HERE = Path(__file__).parent
RANKS = (256, 512, 1024)
EVENTS = 100_000
MOST_SECONDS, MOST_MB, MOST_OPENING_SECONDS = 60, 2000, 2
MOST_FRAME_MS = 17  # every frame of a screen with 60 Hz
# In the order of Place in events.cpp. The others lie beneath the first.
FUNCTIONS = ("main", "sweep", "chemistry", "MPI_Irecv", "MPI_Isend", "MPI_Waitall", "MPI_Allreduce")


def make_job(folder: Path, ranks: int, events: int) -> None:
    output_of([EAVES, "count", "-o", folder, "--", "true"])
    with closing(sqlite3.connect(folder / "rank-0.sqlite")) as database, database:
        for node, name in enumerate(FUNCTIONS, start=1):
            function = database.execute(
                "INSERT INTO functions (name, kind, module, is_mpi) VALUES (?, 'named', 1, ?)",
                [name, name.startswith("MPI_")]).lastrowid
            database.execute("UPDATE nodes SET parent = ?, kind = 'called', function = ?, "
                             "loop = NULL WHERE id = ?", [None if node == 1 else 1, function, node])
        database.execute("DELETE FROM nodes WHERE id > ?", [len(FUNCTIONS)])
        for table in ("tallies", "mixes", "stalls"):
            database.execute(f"DELETE FROM {table}")
        database.execute("UPDATE run SET world_size = ?, timed = 0", [ranks])
    copy_to_ranks(folder, ranks)
    output_of([BUILD / "events", folder, str(ranks), str(events)])


def main(options: Options) -> bool:
    BUILD.mkdir(parents=True, exist_ok=True)
    source = ROOT / "src"
    output_of(["g++", "-std=c++20", "-O2", f"-I{source}", HERE / "events.cpp",
               source / "trace/recording.cpp", source / "base/error.cpp", source / "base/file.cpp",
               "-lfmt", "-o", BUILD / "events"])
    events = round(EVENTS * options.length)
    table = Table(f"`eaves report --view waits` on synthetic jobs with {events:,} events a rank, "
                  f"and their pages in Chromium. Medians of {options.repeats}.",
                  "ranks", "wall s", "CPU s", "MB", "CPU ns an event", "page MB", "opens in s",
                  "ms a frame", "worst frame")
    succeeded = True
    for ranks in RANKS:
        with tempfile.TemporaryDirectory(prefix="eaves-bench-") as folder:
            result, page = Path(folder) / "job.eaves", Path(folder) / "job.html"
            make_job(result, ranks, events)
            runs = [cost_of_report(result, "waits", "text") for _ in range(options.repeats)]
            wall, cpu, peak = (median(run[i] for run in runs) for i in range(3))
            cells = [f"{wall:.1f}", f"{cpu:.1f}", f"{peak:.0f}",
                     f"{1e9 * cpu / ranks / events:.0f}"]
            succeeded &= wall <= MOST_SECONDS and peak <= MOST_MB
            if ranks == RANKS[0]:
                rows = json.loads(output_of([EAVES, "report", result, "--view", "waits",
                                             "--format", "json"]))["rows"]
                planted = sum(row["time"] for row in rows if row["cause"] == "chemistry")
                if 2 * planted < sum(row["time"] for row in rows):
                    raise Failure("the planted cause was not found")
            if ranks == RANKS[-1]:
                output_of([EAVES, "report", result, "-o", page])
                visits = [output_of(["node", HERE / "pan.js", page, shutil.which("chromium") or ""])
                          for _ in range(options.repeats)]
                opening, frame, worst = (median(float(visit.split()[i]) for visit in visits)
                                         for i in range(3))
                cells += [f"{page.stat().st_size / 1e6:.1f}", f"{opening:.2f}", f"{frame:.0f}",
                          f"{worst:.0f}"]
                succeeded &= opening <= MOST_OPENING_SECONDS and frame <= MOST_FRAME_MS
            table.row(f"{ranks:,}", *cells)
    return succeeded
