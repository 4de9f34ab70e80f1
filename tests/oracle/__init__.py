"""A second opinion on every count, which shares nothing with Eaves.

It single-steps a program with ptrace, has objdump decode each instruction, and applies the rules of
docs/counting.md to that text.
"""

from .comparison import differences
from .stepper import Counts, Place, count

__all__ = ["Counts", "Place", "count", "differences"]
