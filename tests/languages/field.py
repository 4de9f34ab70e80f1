"""NumPy and BLAS, with a known number of FLOPs on each marked line."""

import numpy as np


class Field:
    def __init__(self, size):
        self.a = np.ones(size)
        self.b = np.ones(size)

    def relax(self):
        c = self.a + self.b  # @add
        return c * self.a * self.b  # @multiply


def product(a, b):
    return a @ b  # @blas


field = Field(1024)
for _ in range(30):
    field.relax()
print(product(np.ones((256, 256)), np.ones((256, 256)))[0, 0])  # @print
