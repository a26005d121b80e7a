"""Values to and from src/python/values.ts. A type that JSON would lose travels as [tag, content]."""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Mapping
from typing import Any, Callable

EPOCH = datetime.datetime(1970, 1, 1)
MICROSECOND = datetime.timedelta(microseconds=1)
MINUTE = datetime.timedelta(minutes=1)


class Dialect:
    """What depends on the version of Ansible. Until controller.py sets it, text is just text."""

    omit: object = object()
    as_data: Callable[[str], str] = str
    as_trusted: Callable[[str], str] = str
    is_trusted: Callable[[str], bool] = lambda _: False
    as_vaulted: Callable[[str], object] = str


def unpack(packed: Any) -> Any:
    if isinstance(packed, str):
        return Dialect.as_data(packed)
    if not isinstance(packed, list):
        return packed
    tag, content = packed
    if tag == "dict":
        return {unpack(key): unpack(item) for key, item in content}
    if tag in ("list", "tuple"):
        return (list if tag == "list" else tuple)(map(unpack, content))
    if tag in ("date", "datetime"):
        micros, offset = content
        zone = None if offset is None else datetime.timezone(offset * MINUTE)
        time = (EPOCH + micros * MICROSECOND).replace(tzinfo=zone)
        return time.date() if tag == "date" else time
    if tag == "trusted":
        return Dialect.as_trusted(content)
    if tag == "vault":
        return Dialect.as_vaulted(content)
    if tag == "variables":
        from .variables import Variables

        return Variables(content)
    return Dialect.omit if tag == "omit" else (int if tag == "int" else float)(content)


def pack(value: object, as_written: bool = False) -> Any:
    """`as_written` marks the text that Ansible would render, and leaves `!vault` values encrypted."""
    if value is Dialect.omit or (isinstance(value, str) and value == Dialect.omit):
        return ["omit", None]
    if as_written and isinstance(value, str) and Dialect.is_trusted(value):
        return ["trusted", value]
    if value is None or isinstance(value, (bool, str)):
        return value
    if isinstance(value, int):
        return value if abs(value) < 2**53 else ["int", str(int(value))]
    if isinstance(value, float):
        return ["float", repr(float(value))]
    if isinstance(value, (bytes, bytearray)):
        return bytes(value).decode("utf-8", "surrogateescape")
    if isinstance(value, datetime.datetime):
        offset = value.utcoffset()
        micros = (value.replace(tzinfo=None) - EPOCH) // MICROSECOND
        return ["datetime", [micros, None if offset is None else offset // MINUTE]]
    if isinstance(value, datetime.date):
        return ["date", [(value - EPOCH.date()) // MICROSECOND, None]]
    if type(value).__name__ in ("EncryptedString", "AnsibleVaultEncryptedUnicode"):
        return ["vault", pack(getattr(value, "_ciphertext", ""))] if as_written else str(value)
    if isinstance(value, Mapping):
        return ["dict", [[pack(key), pack(item, as_written)] for key, item in value.items()]]
    if isinstance(value, Iterable):
        return ["tuple" if isinstance(value, tuple) else "list", [pack(item, as_written) for item in value]]
    raise TypeError(f"it returned a {type(value).__name__}. Return text, a number, a list or a dictionary.")
