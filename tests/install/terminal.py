"""A command that has a terminal of its own."""

import contextlib
import fcntl
import os
import pty
import select
import termios

from harness.process import TIMEOUT_S


class Terminal:
    def __init__(self, descriptor):
        self._descriptor = descriptor

    def type(self, keys):
        os.write(self._descriptor, keys.encode())

    def read(self, until=None):
        """Returns what is printed up to that text, or else up to the command's end."""
        text = b""
        while until is None or not text.endswith(until.encode()):
            assert select.select([self._descriptor], [], [], TIMEOUT_S)[0], f"stuck after {text}"
            try:
                text += os.read(self._descriptor, 1)
            except OSError:
                assert until is None, f"ended after {text}"
                break
        return text.decode()


@contextlib.contextmanager
def on_terminal(eaves, *command, env={}):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (200, 200))
    with eaves.start(*command, stdin=theirs, stdout=theirs, stderr=theirs,
                     env={"TERM": "xterm", "NO_COLOR": "", "LC_ALL": "C.UTF-8"} | env,
                     preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)):
        os.close(theirs)
        yield Terminal(ours)
    os.close(ours)
