"""Collatz sequences in pure Python: the interpreter's dispatch, calls, integers and a dict."""

import sys
import time


def successor(n: int) -> int:
    return 3 * n + 1 if n % 2 else n // 2


def commonest_length(limit: int) -> int:
    counts: dict[int, int] = {}
    for n in range(1, limit):
        length = 0
        while n != 1:
            n = successor(n)
            length += 1
        counts[length] = counts.get(length, 0) + 1
    return max(counts, key=counts.__getitem__)


start = time.process_time()
total = sum(commonest_length(2000) for _ in range(int(sys.argv[1])))
print(f"clock commonest_length {time.process_time() - start:.6f}")
print(f"result {total}")
