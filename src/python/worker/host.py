"""What trueup's own cluster modules need of the host that they act from: its environment, files and programs."""

from __future__ import annotations

import atexit
import base64
import contextlib
import os
import shutil
import subprocess
import tempfile
from typing import Any

from . import link

# A socket's whole path must fit in about 100 bytes.
LONGEST_TEMP_FOLDER = 70
PRIVATE_FOLDER = "\0"


def attend(env: dict[str, str], cwd: str | None) -> None:
    """Answers one task's requests in order, until one is empty."""
    os.environ.update(env)
    if cwd:
        with contextlib.suppress(PermissionError):
            os.chdir(cwd)
    while True:
        request = link.receive()
        if not request:
            return
        try:
            link.send({"stream": {"value": REQUESTS[request["name"]](**request["args"])}})
        except (OSError, ValueError) as error:
            link.send({"stream": {"error": str(error)}})


def survey(programs: list[str], users: list[str]) -> dict[str, object]:
    found = [os.path.abspath(file) for file in map(shutil.which, programs) if file]
    return {
        "env": {"HOME": os.path.expanduser("~"), **os.environ},
        "cwd": os.getcwd(),
        "programs": [{"file": file, "stamp": f"{os.stat(file).st_ino} {os.stat(file).st_ctime_ns}"} for file in found],
        "homes": {user: os.path.expanduser(f"~{user}") for user in users},
    }


def read(names: list[str], limit: int) -> list[dict[str, object] | None]:
    return [entry_of(name, limit) for name in names]


def entry_of(name: str, limit: int) -> dict[str, object] | None:
    is_path = name.startswith("/")
    if is_path and not os.path.exists(name):
        return None
    try:
        if is_path and os.path.isdir(name):
            return {"names": os.listdir(name)}
        with open(name, "rb") if is_path else open_url(name) as source:
            data = source.read(limit + 1)
    except OSError as error:
        return {"error": error.strerror or str(error)}
    except Exception as error:
        # Its text may quote the URL, login and all.
        return {"error": type(error).__name__}
    return (
        {"error": f"it is over {limit >> 20} MiB"} if len(data) > limit else {"data": base64.b64encode(data).decode()}
    )


def open_url(url: str) -> Any:
    import urllib.parse
    import urllib.request

    parts = urllib.parse.urlsplit(url)
    login, _, address = parts.netloc.rpartition("@")
    if not login or parts.scheme == "ftp":
        return urllib.request.urlopen(url, timeout=30)
    request = urllib.request.Request(parts._replace(netloc=address).geturl())
    basic = base64.b64encode(urllib.parse.unquote_to_bytes(login if ":" in login else f"{login}:")).decode()
    request.add_unredirected_header("Authorization", f"Basic {basic}")
    return urllib.request.urlopen(request, timeout=30)


def remove(files: list[str]) -> None:
    for file in files:
        with contextlib.suppress(FileNotFoundError):
            os.remove(file)


def run(program: dict[str, Any], data: str) -> dict[str, object]:
    process, _ = start(program, subprocess.PIPE)
    stdout, stderr = (each.decode(errors="replace") for each in process.communicate(data.encode()))
    return {"rc": process.returncode, "stdout": stdout, "stderr": stderr}


def start(program: dict[str, Any], stdin: int) -> tuple[subprocess.Popen[bytes], str]:
    """With its private folder, which goes when this process ends."""
    parent = tempfile.gettempdir()
    folder = tempfile.mkdtemp(
        prefix="trueup-", dir=parent if len(os.fsencode(parent)) <= LONGEST_TEMP_FOLDER else "/tmp"
    )
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for name, text in program.get("files", {}).items():
        with open(os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(text.encode())
    words = [word.replace(PRIVATE_FOLDER, folder) for word in program["words"]]
    env = {name: value.replace(PRIVATE_FOLDER, folder) for name, value in program["env"].items()}
    return subprocess.Popen(words, env=env, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.PIPE), folder


REQUESTS: dict[str, Any] = {"survey": survey, "read": read, "remove": remove, "run": run}
