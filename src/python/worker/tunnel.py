"""Starts a program that listens on a Unix socket, and carries trueup's connections to it. See remote/tunnel.ts."""

from __future__ import annotations

import base64
import contextlib
import os
import select
import socket
import subprocess
from typing import Any

from . import host, link


class Connection:
    def __init__(self, number: int, address: str, window: int) -> None:
        self.number, self.window = number, window
        self.unsent = bytearray()
        # Bytes that trueup has yet to acknowledge, and those that we have.
        self.in_flight = self.owed = 0
        self.is_ending = False
        self.socket = socket.socket(socket.AF_UNIX)
        # If this fails, so does the first write, which closes the connection.
        with contextlib.suppress(OSError):
            self.socket.connect(address)
        self.socket.setblocking(False)

    def events(self) -> int:
        has_room, has_more = self.in_flight < self.window, self.unsent or self.is_ending
        return (select.POLLIN if has_room else 0) | (select.POLLOUT if has_more else 0)

    def take(self, message: dict[str, Any]) -> None:
        self.unsent += base64.b64decode(message.get("data", ""))
        self.in_flight -= message.get("ack", 0)
        self.is_ending |= "end" in message

    def write(self) -> None:
        try:
            count = self.socket.send(self.unsent[: link.CHUNK]) if self.unsent else 0
        except BlockingIOError:
            return
        except OSError:
            # What the program answered before it hung up is still to be read.
            count = len(self.unsent)
        del self.unsent[:count]
        self.owed += count
        if self.owed >= self.window // 2:
            self.tell(ack=self.owed)
            self.owed = 0
        if self.is_ending and not self.unsent:
            self.is_ending = False
            with contextlib.suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)

    def read(self) -> bool:
        """False once the program has hung up."""
        try:
            chunk = self.socket.recv(link.CHUNK)
        except BlockingIOError:
            return True
        except OSError:
            chunk = b""
        self.in_flight += len(chunk)
        self.tell(**({"data": base64.b64encode(chunk).decode()} if chunk else {"end": True}))
        return bool(chunk)

    def tell(self, **message: object) -> None:
        link.send({"stream": {"id": self.number, **message}})


def serve(program: dict[str, Any], address: str, window: int) -> None:
    """Returns when the program has ended. Whatever ends this process ends the program too."""
    assert link.current
    process, folder = host.start(program, subprocess.DEVNULL)
    assert process.stdout and process.stderr
    address = address.replace(host.PRIVATE_FOLDER, folder)
    outputs = {process.stdout.fileno(): 1, process.stderr.fileno(): 2}
    connections: dict[int, Connection] = {}
    # What a login plugin leaves running may keep stderr open.
    while process.stdout.fileno() in outputs:
        while link.current.received:
            message = link.receive()
            if "open" in message:
                connections[message["id"]] = Connection(message["id"], address, window)
            if "close" in message and message["id"] in connections:
                connections.pop(message["id"]).socket.close()
            if message["id"] in connections:
                connections[message["id"]].take(message)

        ready = wait([link.current.reader, *outputs], list(connections.values()))
        for each in list(connections.values()):
            events = ready.get(each.socket.fileno(), 0)
            if events and each.events() & select.POLLOUT:
                each.write()
            if events & ~select.POLLOUT and each.events() & select.POLLIN and not each.read():
                connections.pop(each.number).socket.close()
        for descriptor in ready.keys() & outputs.keys():
            chunk = os.read(descriptor, link.CHUNK)
            link.send({"stream": {"printed": outputs[descriptor], "text": chunk.decode(errors="replace")}})
            if not chunk:
                del outputs[descriptor]
        if link.current.reader in ready:
            link.current.read()
    process.wait()
    os.set_blocking(process.stderr.fileno(), False)
    link.send({"stream": {"printed": 2, "text": (process.stderr.read() or b"").decode(errors="replace")}})


def wait(readers: list[int], connections: list[Connection]) -> dict[int, int]:
    poll = select.poll()
    for descriptor in readers:
        poll.register(descriptor, select.POLLIN)
    for each in connections:
        # A socket that has hung up is always ready, even for no events.
        if each.events():
            poll.register(each.socket, each.events())
    return dict(poll.poll())
