"""Python without NumPy, with a known number of FLOPs on each marked line."""

import math
import sys
import threading
import time


class Series:
    @staticmethod
    def horner(x, steps):
        total = 0.5
        for _ in range(steps):
            total = total * x + x  # @horner
        return total


def größe(depth):
    return größe(depth - 1) if depth else Series.horner(0.5, 10)


def halves(count):
    for _ in range(count):
        yield math.pi / 2.5  # @generator


def main():
    Series.horner(0.5, int(sys.argv[1]))  # @first
    Series.horner(0.5, 3)  # @second
    größe(50)
    list(halves(7))
    thread = threading.Thread(target=Series.horner, args=(0.5, 100))
    thread.start()
    thread.join()
    time.sleep(0.1)
    # The address of each code object is used again for the next one.
    for count in range(1, 4):
        exec(compile("x = x * x;" * count, f"<made {count}>", "exec"), {"x": 1.5})


main()
