"""A Numba kernel of three FLOPs for each element."""

import sys

import numba
import numpy as np


@numba.njit
def axpy_sum(a, x, y):
    s = 0.0
    for i in range(len(x)):
        y[i] = a * x[i] + y[i]
        s += y[i]
    return s


x = np.ones(1000)
y = np.ones(1000)
for _ in range(int(sys.argv[1])):
    axpy_sum(0.5, x, y)
