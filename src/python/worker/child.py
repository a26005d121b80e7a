"""A forked process, as its parent sees it."""

from __future__ import annotations

import base64
import contextlib
import os
import signal
import time

from . import link


class Child:
    def __init__(self, name: bytes, pid: int, writer: int, reader: int, lifeline: int, outputs: dict[int, int]) -> None:
        self.path, self.pid = name + b"/", pid
        self.writer = writer
        # It ends when this closes, as it does however we die.
        self.lifeline: int | None = lifeline
        # By descriptor: 1 for stdout, 2 for stderr, 0 for its messages, which thus follow what it printed before them.
        self.readers = {**outputs, reader: 0}
        self.lines = link.Lines()
        self.unsent = bytearray()
        self.deadline: float | None = None
        for descriptor in (writer, *self.readers):
            os.set_blocking(descriptor, False)

    def write(self, more: bytes = b"") -> None:
        """Never blocks: the child may itself be waiting for us to read."""
        self.unsent += more
        try:
            del self.unsent[: os.write(self.writer, self.unsent[: link.CHUNK])]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.unsent.clear()

    def relay(self, descriptor: int) -> bool:
        """Passes on what the child has written. False if there was nothing."""
        try:
            chunk = os.read(descriptor, link.CHUNK)
        except BlockingIOError:
            return False
        if not chunk:
            del self.readers[descriptor]
            os.close(descriptor)
        elif self.readers[descriptor]:
            link.send({"output": self.readers[descriptor], "data": base64.b64encode(chunk).decode()}, self.path)
        else:
            assert link.current
            for line in self.lines.add(chunk):
                link.current.write(self.path + line)
        return bool(chunk)

    def end(self, grace: float) -> None:
        if self.lifeline is not None:
            os.close(self.lifeline)
            self.lifeline, self.deadline = None, time.monotonic() + grace

    def status(self) -> int | None:
        """As subprocess gives it, or None while the child runs."""
        if self.deadline is not None and time.monotonic() >= self.deadline:
            self.kill()
        pid, status = os.waitpid(self.pid, os.WNOHANG)
        if not pid:
            return None
        # What a task leaves in the background when it finishes is meant to stay.
        if self.deadline is not None or os.WIFSIGNALED(status):
            self.kill()
        return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)

    def kill(self) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self.pid, signal.SIGKILL)

    def report_exit(self, status: int) -> None:
        for descriptor in list(self.readers):
            # A pipe holds no more than this. A program that was left behind may print for ever.
            for _ in range(16):
                if not self.relay(descriptor):
                    break
        self.close()
        link.send({"exit": status}, self.path)

    def close(self) -> None:
        for descriptor in (self.writer, self.lifeline, *self.readers):
            if descriptor is not None:
                os.close(descriptor)
