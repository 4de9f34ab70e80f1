"""The two MPIs, and how to build for and start a job with each, on this machine alone."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import build

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Mpi:
    name: str
    options: tuple[str, ...]

    def mpirun(self, ranks: int) -> list[str]:
        return [f"mpirun.{self.name}", *self.options, "-n", str(ranks)]

    def build(self, source: str, flags: str = "") -> Path:
        compiler = "mpicc" if source.endswith(".c") else "mpif90"
        return build(HERE / source, f"{compiler}.{self.name} -O2 {flags}")


# Waiting ranks yield, and only the components for shared memory are loaded.
OPEN_MPI = Mpi("openmpi", (
    "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle",
    "1", "--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "osc", "sm,pt2pt"))
MPICH = Mpi("mpich", ("-launcher", "fork", "-genv", "UCX_TLS", "self,sm"))

on_both_mpis = pytest.mark.parametrize("mpi", [OPEN_MPI, MPICH], ids=lambda mpi: mpi.name)


def mpi_rows(result, *arguments: str) -> dict[str, dict]:
    rows = [row for row in result.view("bottom-up", *arguments)
            if row["name"].lower().startswith(("mpi_", "pmpi_"))]
    by_name = {row["name"]: row for row in rows}
    assert len(by_name) == len(rows), "an MPI function has two rows"
    return by_name


def messages(result) -> dict[tuple[int, int], tuple[int, int]]:
    """Messages and bytes by sender and receiver, which have to agree on them."""
    rows = result.view("messages")
    for row in rows:
        assert (row["messages"], row["bytes"]) == (row["messages_received"], row["bytes_received"])
    return {(row["sender"], row["receiver"]): (row["messages"], row["bytes"]) for row in rows}
