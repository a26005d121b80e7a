"""Notices when a task has installed a Python library, which a warm process may have looked for in vain."""

from __future__ import annotations

import os
import site
import sys

stamps: dict[str, int | None] = {}


def stamp_of(folder: str) -> int | None:
    try:
        return os.stat(folder).st_mtime_ns
    except OSError:
        return None


def remember() -> None:
    stamps.update(
        {folder: stamp_of(folder) for folder in (*sys.path, *site.getsitepackages(), site.getusersitepackages())}
    )


def have_changed() -> bool:
    return any(stamp_of(folder) != stamp for folder, stamp in stamps.items())
