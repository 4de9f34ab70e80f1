"""Results of any size, without the job that would make them."""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from suite.system import EAVES, output_of

TREE_TABLES = ("files", "functions", "loops", "nodes", "tallies", "mixes", "lines", "excerpts",
               "blocks", "edges", "disassembly")
RANKS_PER_NODE = 64
SAMPLE_NS = 4_000_000


def fill(database: sqlite3.Connection, contexts: int) -> None:
    """Replaces the tree by one in which each context has counts, FLOPs and samples."""
    def insert(table: str, **row: object) -> int | None:
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        return database.execute(sql, list(row.values())).lastrowid

    for table in TREE_TABLES:
        database.execute(f"DELETE FROM {table}")
    file = insert("files", path="/src/solver.cpp")
    functions = [insert("functions", name=f"solver::Stage<double, {n}>::apply", parameters="(int)",
                        kind="named", module=1, file=file, line=10 * n)
                 for n in range(min(contexts, 5000))]
    chance = random.Random(1)
    holders: list[int | None] = []
    for index in range(contexts):
        parent = chance.randrange(index // 4, index) if index else -1
        if index % 4 == 3:
            holders.append(holders[parent])
            loop = insert("loops", function=holders[-1], module=1, address=index, file=file,
                          line=index)
        else:
            holders.append(functions[index % len(functions)])
            loop = None
        node = insert("nodes", parent=parent + 1 or None, kind="loop" if loop else "called",
                      function=holders[-1], loop=loop, call_file=file, call_line=index)
        samples = chance.randint(1, 20)
        insert("tallies", node=node, thread=1, calls=10, iterations=1000 if loop else 0,
               instructions=10**7, bytes_read=10**8, bytes_written=10**7, wait_ns=0,
               cpu_ns=samples * SAMPLE_NS, samples=samples, first_ns=1, last_ns=10**10)
        for operation, precision in (("fma", "DP"), ("integer", "")):
            insert("mixes", node=node, operation=operation, precision=precision, width="256",
                   instructions=10**6, operations=8 * 10**6, masked_lanes=0, active_lanes=0)


def make_result(folder: Path, ranks: int, contexts: int) -> None:
    # This gives the schema and the roofs.
    output_of([EAVES, "run", "--event-budget", "0", "-o", folder, "--", "true"])
    first = folder / "rank-0.sqlite"
    with closing(sqlite3.connect(first)) as database, database:
        fill(database, contexts)
        database.execute("UPDATE run SET world_size = ?, host = 'node0', elapsed_ns = ?",
                         [ranks, 20 * SAMPLE_NS * contexts])
    copy_to_ranks(folder, ranks)


def copy_to_ranks(folder: Path, ranks: int) -> None:
    for rank in range(1, ranks):
        copy = shutil.copy(folder / "rank-0.sqlite", folder / f"rank-{rank}.sqlite")
        with closing(sqlite3.connect(copy)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("UPDATE run SET rank = ?, host = ?",
                             [rank, f"node{rank // RANKS_PER_NODE}"])
