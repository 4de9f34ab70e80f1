"""Machine code to text, by objdump."""

import functools
import re
import subprocess
import tempfile

LONGEST_INSTRUCTION = 15
LINE = re.compile(r"^ *([0-9a-f]+):\t(\w\w)[^\t]*\t([^#\n]*)", re.MULTILINE)
FWAIT = "9b"  # objdump joins it to the x87 instruction that follows


@functools.cache
def disassemble(code: bytes) -> dict[int, str]:
    """Instructions in Intel syntax by their offset. The last may have been cut short."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(code)
        file.flush()
        listing = subprocess.check_output(
            ["objdump", "--disassemble-all", "--disassemble-zeroes", "--target=binary",
             "--architecture=i386:x86-64", "-Mintel", "--insn-width=15", file.name], text=True)
    return {int(offset, 16): "fwait" if first_byte == FWAIT else text.strip()
            for offset, first_byte, text in LINE.findall(listing)}
