"""`async` on a target: a job that outlives its connection, and leaves its result where async_status looks."""

from __future__ import annotations

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from typing import IO, Any, NoReturn

from . import link, modules, process

OBJECT = re.compile(r"^[ \t]*\{.*\}[ \t\r]*$", re.MULTILINE | re.DOTALL)


def start(name: str, folder: str, seconds: int, work: dict[str, Any] | str) -> dict[str, str]:
    """`work` is a module's order, or a shell script. Answers once the job is out of reach of our own end."""
    job_id = f"{name}.{os.getpid()}"
    file = os.path.abspath(os.path.join(os.path.expanduser(os.path.expandvars(folder)), job_id))
    os.makedirs(os.path.dirname(file), mode=0o700, exist_ok=True)
    save(file, {"started": True, "finished": False, "ansible_job_id": job_id})
    reader, writer = os.pipe()
    process.flush()
    if os.fork():
        os.close(writer)
        os.read(reader, 1)
        return {"ansible_job_id": job_id, "results_file": file}
    try:
        detach()
        os.close(writer)
        save(file, keep(work, seconds))
    except Exception as error:
        save(file, {"failed": True, "msg": f"The job could not be run: {error}"})
    finally:
        os._exit(0)


def detach() -> None:
    assert link.current
    os.setsid()
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGIO):
        signal.signal(number, signal.SIG_DFL)
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)
    for descriptor in (nothing, link.current.reader, link.current.writer):
        os.close(descriptor)
    link.current = None


def keep(work: dict[str, Any] | str, seconds: int) -> dict[str, Any]:
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        pid = os.fork()
        if not pid:
            perform(work, stdout, stderr)
        expired = []

        def expire(*_: object) -> None:
            expired.append(pid)
            with contextlib.suppress(OSError):
                os.killpg(pid, signal.SIGKILL)

        signal.signal(signal.SIGALRM, expire)
        signal.alarm(min(seconds, 2**31 - 1))
        os.waitpid(pid, 0)
        signal.alarm(0)
        if expired:
            return {"failed": True, "msg": "Timeout exceeded", "child_pid": pid}
        return result_of(text_in(stdout), text_in(stderr))


def perform(work: dict[str, Any] | str, stdout: IO[bytes], stderr: IO[bytes]) -> NoReturn:
    try:
        os.setpgid(0, 0)
        os.dup2(stdout.fileno(), 1)
        os.dup2(stderr.fileno(), 2)
        if isinstance(work, str):
            subprocess.run(["/bin/sh"], input=os.fsencode(work), check=False)
        else:
            modules.run(**work)
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
    finally:
        os._exit(0)


def text_in(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


def result_of(stdout: str, stderr: str) -> dict[str, Any]:
    found = OBJECT.search(stdout)
    with contextlib.suppress(ValueError):
        return dict(json.loads(found.group() if found else ""))
    said = {"module_stdout": stdout, "module_stderr": stderr}
    return {"failed": True, "msg": "The module printed no JSON object. See module_stdout and module_stderr.", **said}


def save(file: str, content: dict[str, Any]) -> None:
    """A result may hold secrets, so the file is private."""
    descriptor, draft = tempfile.mkstemp(dir=os.path.dirname(file), suffix=".tmp")
    with open(descriptor, "w", encoding="ascii") as out:
        json.dump(content, out)
    os.replace(draft, file)
