"""Jacobi sweeps and small matrix products, as a script with NumPy has them."""

import sys

import numpy as np

grid = np.zeros((400, 400))
grid[0] = 1
for _ in range(int(sys.argv[1])):
    grid[1:-1, 1:-1] = (grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]) / 4
    corner = grid[:100, :100] @ grid[:100, :100].T
print(f"result {corner.sum():.6f}")
