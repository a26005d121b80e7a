"""This process's line to trueup. A message is a line of JSON, after the path of the process that it is for or from."""

from __future__ import annotations

import collections
import json
import os
import threading
from typing import Any

CHUNK = 1 << 16


class Lines:
    """Puts lines together from what is read in pieces."""

    def __init__(self) -> None:
        self.start: list[bytes] = []

    def add(self, chunk: bytes) -> list[bytes]:
        *whole, rest = chunk.split(b"\n")
        if whole:
            whole[0] = b"".join([*self.start, whole[0]])
            self.start = []
        self.start.append(rest)
        return whole


class Link:
    def __init__(self, reader: int, writer: int) -> None:
        self.reader, self.writer = reader, writer
        self.pid = os.getpid()
        self.received: collections.deque[bytes] = collections.deque()
        self.lines = Lines()
        # A plugin may have threads.
        self.lock = threading.RLock()

    def read(self) -> None:
        chunk = os.read(self.reader, CHUNK)
        if not chunk:
            raise EOFError
        self.received.extend(self.lines.add(chunk))

    def write(self, line: bytes) -> None:
        rest = memoryview(line + b"\n")
        with self.lock:
            while rest:
                rest = rest[os.write(self.writer, rest) :]

    def reply(self) -> Any:
        """Waits for the reply to a question. Other messages keep their place in the queue."""
        while True:
            for line in self.received:
                if line.startswith(b'{"reply"'):
                    self.received.remove(line)
                    return json.loads(line)
            self.read()


class Refused(Exception):
    """trueup could not answer a question."""


current: Link | None = None


def send(message: dict[str, Any], path: bytes = b"") -> None:
    assert current
    current.write(path + json.dumps(message).encode())


def ask(question: str, **args: object) -> Any:
    assert current
    with current.lock:
        send({"ask": question, "args": args})
        answer = current.reply()
    if "error" in answer:
        raise Refused(answer["error"])
    return answer["reply"]


def receive() -> Any:
    """Waits for the next message of the running call's stream."""
    assert current
    while not current.received:
        current.read()
    return json.loads(current.received.popleft())["stream"]
