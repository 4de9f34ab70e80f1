"""Rank 1 comes late, after native work that its function `compress` has called for."""

import time
import zlib

from mpi4py import MPI


def compress(data):
    until = time.thread_time() + 0.3
    while time.thread_time() < until:
        zlib.compress(data)


def exchange():
    MPI.COMM_WORLD.Barrier()


MPI.COMM_WORLD.Barrier()
if MPI.COMM_WORLD.rank == 1:
    compress(bytes(1_000_000))
exchange()
