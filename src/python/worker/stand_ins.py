"""The few parts of Ansible that filters commonly import, for a machine where it is not installed."""

from __future__ import annotations

import collections.abc
import configparser
import functools
import importlib
import importlib.util
import io
import shlex
import sys
import types
from collections.abc import Mapping


class AnsibleError(Exception):
    def __init__(self, message: str = "", *_details: object, **_options: object) -> None:
        super().__init__(message)
        self.message = message


class Display:
    verbosity = 0

    def display(self, msg: str, *_details: object, **_options: object) -> None:
        print(msg, file=sys.stderr)

    def warning(self, msg: str, *_details: object, **_options: object) -> None:
        self.display(f"[WARNING]: {msg}")

    def debug(self, *_details: object, **_options: object) -> None:
        """Ansible shows these only when it is verbose."""

    error = deprecated = warning
    v = vv = vvv = vvvv = vvvvv = vvvvvv = verbose = debug


def convert(wanted: type, obj: object, encoding: str = "utf-8", errors: str = "", nonstring: str = "") -> object:
    if not isinstance(obj, (str, bytes)):
        if nonstring == "passthru":
            return obj
        if nonstring == "strict":
            raise TypeError("obj must be a string type")
        obj = "" if nonstring == "empty" else str(obj)
    handler = "surrogateescape" if not errors or errors.startswith("surrogate_") else errors
    return obj if isinstance(obj, wanted) else wanted(obj, encoding, handler)


def boolean(value: object, strict: bool = True) -> bool:
    word = value.strip().lower() if isinstance(value, str) else value
    if word in ("y", "yes", "on", "1", "true", "t", 1):
        return True
    if strict and word not in ("n", "no", "off", "0", "false", "f", 0):
        raise TypeError(f"The value {value!r} is not a valid boolean.")
    return False


def is_string(value: object) -> bool:
    return isinstance(value, (str, bytes))


def is_a(kind: type, value: object, include_strings: bool = False) -> bool:
    return isinstance(value, kind) and (include_strings or not is_string(value))


def raise_from(error: Exception, cause: Exception) -> None:
    raise error from cause


ERRORS = """FilterError FilterTypeError TypeError TemplateError TemplatePluginError UndefinedVariable RuntimeError
    OptionsError ParserError AssertionError LookupError PluginError"""
TO_TEXT = functools.partial(convert, str)
CONVERTERS = {"to_text": TO_TEXT, "to_native": TO_TEXT, "to_bytes": functools.partial(convert, bytes)}
CONTAINERS = {name: getattr(collections.abc, name) for name in collections.abc.__all__}

MODULES: dict[str, Mapping[str, object]] = {
    "errors": {
        "AnsibleError": AnsibleError,
        **{f"Ansible{name}": type(f"Ansible{name}", (AnsibleError,), {}) for name in ERRORS.split()},
    },
    "utils.display": {"Display": Display},
    "module_utils._text": CONVERTERS,
    "module_utils.common.text.converters": CONVERTERS,
    "module_utils.common._collections_compat": CONTAINERS,
    "module_utils.common.collections": {
        **CONTAINERS,
        "is_string": is_string,
        "is_iterable": functools.partial(is_a, collections.abc.Iterable),
        "is_sequence": functools.partial(is_a, collections.abc.Sequence),
    },
    "module_utils.parsing.convert_bool": {"boolean": boolean},
    "module_utils.six": {
        "PY2": False,
        "PY3": True,
        "string_types": (str,),
        "integer_types": (int,),
        "text_type": str,
        "binary_type": bytes,
        "StringIO": io.StringIO,
        "BytesIO": io.BytesIO,
        "iteritems": lambda mapping: iter(mapping.items()),
        "iterkeys": lambda mapping: iter(mapping.keys()),
        "itervalues": lambda mapping: iter(mapping.values()),
        "raise_from": raise_from,
    },
    "module_utils.six.moves": {
        "configparser": configparser,
        "reduce": functools.reduce,
        "shlex_quote": shlex.quote,
        "StringIO": io.StringIO,
        "range": range,
        "zip": zip,
    },
    "module_utils.six.moves.urllib.parse": vars(importlib.import_module("urllib.parse")),
    "module_utils.six.moves.collections_abc": CONTAINERS,
}


def package(name: str) -> types.ModuleType:
    if name not in sys.modules:
        module = sys.modules[name] = types.ModuleType(name, "A stand-in.")
        module.__path__ = []
        parent, _, own = name.rpartition(".")
        if parent:
            setattr(package(parent), own, module)
    return sys.modules[name]


def install_if_missing() -> None:
    if importlib.util.find_spec("ansible"):
        return
    for name, members in MODULES.items():
        vars(package(f"ansible.{name}")).update({key: item for key, item in members.items() if key[0] != "_"})
