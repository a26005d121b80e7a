"""What an action plugin does on its target besides running modules."""

from __future__ import annotations

import base64
import os
import subprocess
import sys


def run(line: str, data: str, in_login_shell: bool) -> dict[str, object]:
    shell = os.environ.get("SHELL", "/bin/sh") if in_login_shell else "/bin/sh"
    done = subprocess.run([shell, "-c", line], input=base64.b64decode(data), capture_output=True, check=False)
    return {"rc": done.returncode, "stdout": encode(done.stdout), "stderr": encode(done.stderr)}


def put(file: str, data: str) -> None:
    with open(file, "wb") as out:
        out.write(base64.b64decode(data))


def interpreter() -> str:
    return sys.executable


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()
