"""Calls of native code from several lines, with and without FLOPs, that repeat from run to run."""

import ctypes
import decimal
import json
import math
import zlib


def pack(count):
    return zlib.decompress(zlib.compress(json.dumps(list(range(count))).encode()))


def wave(count):
    return [math.sin(step) for step in range(count)]


def search(count):
    """The C library calls Python back, and that calls native code again."""
    pointer = ctypes.POINTER(ctypes.c_int)
    order = ctypes.CFUNCTYPE(ctypes.c_int, pointer, pointer)(
        lambda a, b: len(wave(2)) * (a[0] - b[0]))
    numbers = (ctypes.c_int * count)(*range(count))
    for key in range(count):
        ctypes.CDLL(None).bsearch(ctypes.byref(numbers, 4 * key), numbers, count, 4, order)


def root(number):
    cbrt = ctypes.CDLL("libm.so.6").cbrt
    cbrt.restype = ctypes.c_double
    return cbrt(ctypes.c_double(number))


for size in (3, 300):
    pack(size)
    decimal.Decimal(size).sqrt()
    json.loads("[1.5, 2e-3]")
    search(size)
root(27.0)
wave(5)
pack(30_000)
