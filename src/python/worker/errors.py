"""Turns an exception into a message with the plugin's file and line."""

from __future__ import annotations

import traceback
from typing import Any


def kinds_of(error: BaseException) -> list[str]:
    """By name, since Ansible may not be installed."""
    return [each.__name__ for each in type(error).__mro__]


def describe(error: BaseException, file: str | None) -> dict[str, Any]:
    causes = [error]
    while causes[-1].__cause__ and len(causes) < 20:
        causes.append(causes[-1].__cause__)
    places = [
        f" ({file}:{frame.lineno})"
        for cause in causes
        for frame in traceback.extract_tb(cause.__traceback__)
        if frame.filename == file
    ]
    kinds = kinds_of(error)
    message = (
        str(error) if {"AnsibleError", "Refused", "UndefinedError", "Unusable"} & set(kinds) else f"{kinds[0]}: {error}"
    )
    is_undefined = "AnsibleUndefinedVariable" in kinds or "UndefinedError" in kinds
    return {"error": message + "".join(places[-1:]), "isUndefined": is_undefined}
