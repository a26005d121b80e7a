"""Values to and from src/python/values.ts. A type that JSON would lose travels as [tag, content]."""

from __future__ import annotations

import contextlib
import datetime
import importlib
import sys
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Set
from typing import TYPE_CHECKING, Any, Callable

EPOCH = datetime.datetime(1970, 1, 1)
MICROSECOND = datetime.timedelta(microseconds=1)
MINUTE = datetime.timedelta(minutes=1)


def jinja_undefined(message: str) -> Any:
    return importlib.import_module("jinja2").StrictUndefined(hint=message)


class Dialect:
    """What depends on the version of Ansible. Until controller.py sets it, text is just text."""

    omit: object = object()
    as_data: Callable[[str], str] = str
    as_trusted: Callable[[str], str] = str
    is_trusted: Callable[[str], bool] = lambda _: False
    as_vaulted: Callable[[str], object] = str
    undefined: Callable[[str], Any] = jinja_undefined
    # What Ansible's own filters expect to be called within.
    templating: Callable[[], Any] = contextlib.nullcontext


class UndefinedError(Exception):
    """A plugin has read what is undefined."""


class Unusable(Exception):
    """A plugin has read a value whose template fails."""


if TYPE_CHECKING:
    # To mypy a dict is a MutableMapping already, so it cannot come second.
    LazyDict = dict[Any, Any]
else:

    class LazyDict(MutableMapping, dict):
        """Its `get`, `items` and the like go through `__getitem__`, which a dict's do not."""

        __setitem__, __delitem__ = dict.__setitem__, dict.__delitem__
        __len__, __contains__ = dict.__len__, dict.__contains__

        def __repr__(self) -> str:
            return repr(dict(self))


class Partial(LazyDict):
    """A dict some of whose members are errors, each raised only if that member is read."""

    def __getitem__(self, key: Any) -> Any:
        member = dict.__getitem__(self, key)
        if isinstance(member, (UndefinedError, Unusable)):
            raise member
        return member

    def __iter__(self) -> Iterator[Any]:
        return dict.__iter__(self)

    def copy(self) -> Partial:
        return Partial(dict.items(self))


def unpack(packed: Any) -> Any:
    if isinstance(packed, str):
        return Dialect.as_data(packed)
    if not isinstance(packed, list):
        return packed
    tag, content = packed
    if tag in ("undefined", "unusable"):
        raise (UndefinedError if tag == "undefined" else Unusable)(content)
    if tag == "partial":
        return Partial((unpack(key), unpack_or_error(item)) for key, item in content)
    if tag == "timedelta":
        return content * MICROSECOND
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


def unpack_or_error(packed: Any) -> Any:
    try:
        return unpack(packed)
    except (UndefinedError, Unusable) as error:
        return error


def pack(value: Any, as_written: bool = False) -> Any:
    """`as_written` marks the text that Ansible would render, and leaves `!vault` values encrypted."""
    if "jinja2" in sys.modules and issubclass(type(value), sys.modules["jinja2"].Undefined):
        # Since 2.19 any other error travels in this form too.
        if hasattr(type(value), "trip") and type(value).__name__ != "UndefinedMarker":
            value.trip()
        return ["undefined", value._undefined_message]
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
    if isinstance(value, datetime.timedelta):
        return ["timedelta", value // MICROSECOND]
    if type(value).__name__ in ("EncryptedString", "AnsibleVaultEncryptedUnicode"):
        return ["vault", pack(getattr(value, "_ciphertext", ""))] if as_written else str(value)
    if isinstance(value, Mapping):
        return ["dict", [[pack(key), pack(item, as_written)] for key, item in value.items()]]
    # Such as a path, a time of day, or a network, which would otherwise give each of its addresses.
    if any("__str__" in vars(each) for each in type(value).__mro__[:-1]) and not isinstance(value, (list, tuple, Set)):
        return str(value)
    if isinstance(value, Iterable):
        return ["tuple" if isinstance(value, tuple) else "list", [pack(item, as_written) for item in value]]
    raise TypeError(f"it returned a {type(value).__name__}. Return text, a number, a list or a dictionary.")
