"""A module such as apt starts itself again under the system's Python, which must find its code on disk."""

from __future__ import annotations

import atexit
import shutil
import sys
import tempfile
from typing import Any

from . import imports


def prepare(respawn: Any) -> None:
    original = respawn.respawn_module

    def respawn_module(interpreter_path: str) -> None:
        folder = tempfile.mkdtemp(prefix="trueup-")
        atexit.register(shutil.rmtree, folder, True)
        imports.write_all(folder)
        vars(sys.modules["__main__"])["_modlib_path"] = folder
        original(interpreter_path)

    respawn.respawn_module = respawn_module
