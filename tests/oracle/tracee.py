"""A program of ours that is stopped under ptrace, one instruction at a time."""

import ctypes
import os
import signal
import subprocess
from collections.abc import Sequence
from typing import Any

TRACEME, PEEKUSER, POKEUSER, SINGLESTEP, GETREGSET = 0, 3, 6, 9, 0x4204
NT_X86_XSTATE = 0x202
ADDR_NO_RANDOMIZE = 0x40000
USER_OFFSETS = {"rax": 80, "rcx": 88, "rip": 128}  # in struct user_regs_struct

libc = ctypes.CDLL(None)
ptrace = libc.ptrace
ptrace.argtypes = [ctypes.c_long] * 4
ptrace.restype = ctypes.c_ulong


def fix_addresses() -> None:
    """For `preexec_fn`. String functions branch on the alignment of what they are given."""
    libc.personality(ADDR_NO_RANDOMIZE)


def _be_traced() -> None:
    fix_addresses()
    ptrace(TRACEME, 0, 0, 0)


class Tracee:
    """For use in a `with` statement. Options are those of Popen."""

    def __init__(self, command: Sequence[object], **options: Any):
        self._process = subprocess.Popen([str(word) for word in command], preexec_fn=_be_traced,
                                         stdin=subprocess.DEVNULL, **options)
        self.pid = self._process.pid
        self._cores = os.sched_getaffinity(0)
        self._wait()
        self._memory = os.open(f"/proc/{self.pid}/mem", os.O_RDONLY)
        # Waking another core for each step would take several times as long as the step.
        for pid in (0, self.pid):
            os.sched_setaffinity(pid, {libc.sched_getcpu()})

    def __enter__(self) -> "Tracee":
        return self

    def __exit__(self, *error: object) -> None:
        os.sched_setaffinity(0, self._cores)
        os.close(self._memory)
        if self._process.returncode is None:
            os.kill(self.pid, signal.SIGKILL)
            self._wait()

    def step(self) -> int | None:
        """Runs one instruction, or one repeat of it, and returns the next address if any."""
        ptrace(SINGLESTEP, self.pid, 0, 0)
        return self.register("rip") if self._wait() else None

    def register(self, name: str) -> int:
        return int(ptrace(PEEKUSER, self.pid, USER_OFFSETS[name], 0))

    def set_register(self, name: str, value: int) -> None:
        ptrace(POKEUSER, self.pid, USER_OFFSETS[name], value)

    def read(self, address: int, size: int) -> bytes:
        """Fewer bytes where the mapping ends."""
        return os.pread(self._memory, size, address)

    def mask_register(self, name: str) -> bytes:
        """The contents of an mm, xmm, ymm or k register, the first sixteen of each."""
        state = self._saved_state()
        kind, number = name.rstrip("0123456789"), int(name.lstrip("kmxy"))
        if kind == "mm":
            return state[32 + 16 * number:][:8]
        if kind == "k":
            # Intel leaves room for MPX before the opmasks, and AMD does not.
            return state[(1088 if len(state) >= 2688 else 832) + 8 * number:][:8]
        low, high = state[160 + 16 * number:][:16], state[576 + 16 * number:][:16]
        return low if kind == "xmm" else low + high

    def _saved_state(self) -> bytes:
        buffer = ctypes.create_string_buffer(16384)
        vector = (ctypes.c_size_t * 2)(ctypes.addressof(buffer), len(buffer))
        assert ptrace(GETREGSET, self.pid, NT_X86_XSTATE, ctypes.addressof(vector)) == 0
        return buffer.raw[:vector[1]]

    def _wait(self) -> bool:
        _, status = os.waitpid(self.pid, 0)
        if not os.WIFSTOPPED(status):
            self._process.returncode = os.waitstatus_to_exitcode(status)
            return False
        stop = os.WSTOPSIG(status)
        assert stop == signal.SIGTRAP, f"{signal.strsignal(stop)} at {self.register('rip'):#x}"
        return True
