"""Filters and tests. One that is not in a collection needs no Ansible."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import sys
import threading
from typing import Any

from . import stand_ins
from .values import Dialect, pack, unpack


def set_up() -> None:
    stand_ins.install_if_missing()


def import_file(file: str) -> object:
    _, marker, rest = file.rpartition("/ansible_collections/")
    if marker and "/plugins/" in rest:
        # A collection's plugin imports its neighbours by their full or relative names.
        sys.path.append(file[: -len(marker + rest)])
        return importlib.import_module("ansible_collections." + rest[: -len(".py")].replace("/", "."))
    spec = importlib.util.spec_from_file_location(f"trueup_plugin_{len(sys.modules)}", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@functools.lru_cache(maxsize=None)
def functions_in(file: str, kind: str) -> Any:
    plugin = getattr(import_file(file), f"{kind.title()}Module", None)
    return getattr(plugin(), f"{kind}s")() if plugin else {}


def warm(file: str, kind: str) -> bool:
    functions_in(file, kind)
    return threading.active_count() == 1


def names(file: str, kind: str) -> list[str]:
    return list(functions_in(file, kind))


def call(
    file: str, kind: str, name: str, args: list[Any], kwargs: list[Any], folders: Any, is_legacy: bool = False
) -> Any:
    controller = sys.modules.get(f"{__package__}.controller")
    if controller:
        # A test may ask Ansible's loader for one of the user's plugins.
        controller.loader_of(kind, folders)
    function = functions_in(file, kind)[name]
    missing = [each for each in (*args, *dict(kwargs).values()) if is_undefined(each)]
    if missing and not is_legacy and not getattr(function, "accept_args_markers", False):
        return missing[0]
    if hasattr(function, "jinja_pass_arg"):
        from .jinja import new_context

        function = functools.partial(new_context().call, function)
    with Dialect.templating():
        return pack(function(*map(argument, args), **{key: argument(each) for key, each in kwargs}))


def is_undefined(packed: Any) -> bool:
    return isinstance(packed, list) and packed[0] == "undefined"


def argument(packed: Any) -> Any:
    return Dialect.undefined(packed[1]) if is_undefined(packed) else unpack(packed)
