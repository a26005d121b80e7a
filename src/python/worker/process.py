"""What every process of the worker does: it answers calls, forks, and relays for its children."""

from __future__ import annotations

import atexit
import contextlib
import faulthandler
import fcntl
import gc
import importlib
import json
import os
import select
import signal
import sys
import time
import traceback
from types import FrameType
from typing import Any, NoReturn

from . import clusters, libraries, link
from .child import Child
from .errors import describe

READY = b"trueup worker ready"

children: dict[bytes, Child] = {}
# How long a child has to clean up. Each generation allows less, so that it is done before its own time is up.
grace = 1.2
# A signal makes this pipe readable.
wakeup: tuple[int, int] | None = None


def main() -> NoReturn:
    # The protocol moves to descriptors of its own, so a plugin may print, read, and start programs that do.
    link.current = link.Link(os.dup(0), os.dup(1))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGIO):
        signal.signal(number, on_stop)
    faulthandler.enable()
    libraries.remember()
    clusters.install()
    # A login script may have printed half a line.
    link.current.write(b"\n" + READY)
    serve()


def serve() -> NoReturn:
    assert link.current
    try:
        while True:
            while link.current.received:
                handle(link.current.received.popleft())
            wait()
    except (EOFError, BrokenPipeError):
        pass
    except BaseException:
        traceback.print_exc()
        finish(1)
    finish(0)


def wait() -> None:
    assert link.current
    poll = select.poll()
    for descriptor in (link.current.reader, *(wakeup or ())[:1]):
        poll.register(descriptor, select.POLLIN)
    for child in children.values():
        for descriptor in child.readers:
            poll.register(descriptor, select.POLLIN)
        if child.unsent:
            poll.register(child.writer, select.POLLOUT)
    is_ending = any(child.deadline for child in children.values())
    ready = {descriptor for descriptor, _ in poll.poll(50 if is_ending else None)}
    has_signal = wakeup is not None and wakeup[0] in ready and bool(os.read(wakeup[0], link.CHUNK))
    for name, child in list(children.items()):
        for descriptor in [each for each in child.readers if each in ready]:
            child.relay(descriptor)
        if child.writer in ready:
            child.write()
        status = child.status() if has_signal or is_ending else None
        if status is not None:
            children.pop(name).report_exit(status)
    if link.current.reader in ready:
        link.current.read()


def handle(line: bytes) -> None:
    if not line.startswith(b"{"):
        name, _, rest = line.partition(b"/")
        if name in children:
            children[name].write(rest + b"\n")
        return
    message = json.loads(line)
    if "fork" in message:
        fork(message["fork"].encode())
    elif "end" in message and message["end"].encode() in children:
        children[message["end"].encode()].end(grace)
    elif "call" in message:
        answer = call(message)
        flush()
        link.send(answer)
        if message.get("isLast"):
            finish(0)


def call(message: dict[str, Any]) -> dict[str, Any]:
    if message.get("unlessStale") and libraries.have_changed():
        return {"isStale": True}
    file, name = message["call"].split(".")
    try:
        return {"value": getattr(importlib.import_module(f"{__package__}.{file}"), name)(**message["args"])}
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        return describe(error, message.get("file"))


def ping() -> None:
    """Its answer shows that the pipe still works."""


def fork(name: bytes) -> None:
    global wakeup, grace
    assert link.current
    if not wakeup:
        wakeup = os.pipe()
        os.set_blocking(wakeup[1], False)
        signal.set_wakeup_fd(wakeup[1], warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
    down, up, lifeline, stdout, stderr = (os.pipe() for _ in range(5))
    flush()
    # Otherwise the child's first collection would copy every page.
    gc.freeze()
    pid = os.fork()
    if pid:
        for descriptor in (down[0], up[1], lifeline[0], stdout[1], stderr[1]):
            os.close(descriptor)
        children[name] = Child(name, pid, down[1], up[0], lifeline[1], {stdout[0]: 1, stderr[0]: 2})
        return

    # Its own group, so that the programs that it runs can be ended with it.
    os.setsid()
    for sibling in children.values():
        sibling.close()
    children.clear()
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(stdout[1], 1)
    os.dup2(stderr[1], 2)
    for descriptor in (
        *wakeup,
        link.current.reader,
        link.current.writer,
        down[1],
        up[0],
        lifeline[1],
        *stdout,
        *stderr,
    ):
        os.close(descriptor)
    wakeup, grace, link.current = None, grace - 0.2, link.Link(down[0], up[1])
    atexit._clear()
    # The kernel sends SIGIO when the parent's end closes.
    fcntl.fcntl(lifeline[0], fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline[0], fcntl.F_SETFL, os.O_ASYNC)
    serve()


def on_stop(number: int, frame: FrameType | None) -> NoReturn:
    """Says where this process had got to, and ends it with the programs that it runs."""
    for each in (signal.SIGTERM, signal.SIGHUP, signal.SIGIO):
        signal.signal(each, signal.SIG_IGN)
    # A daemon that a module has forked must not take the module's group with it.
    if os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGTERM)
    with contextlib.suppress(OSError):
        os.write(2, "".join(traceback.format_stack(frame)).encode(errors="replace"))
    finish(128 + number, awaits_programs=True)


def flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()


def finish(status: int, awaits_programs: bool = False) -> NoReturn:
    """Exits without tearing the interpreter down, which takes longer than most tasks."""
    try:
        for child in children.values():
            child.end(grace)
        for child in children.values():
            while child.status() is None:
                time.sleep(0.001)
        # These remove temporary folders.
        atexit._run_exitfuncs()
        flush()
        while awaits_programs:
            os.wait()
    finally:
        os._exit(status)
