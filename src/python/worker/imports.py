"""Imports module_utils as trueup sends them, so that this Python needs no Ansible of its own."""

from __future__ import annotations

import importlib
import os
import pkgutil
import re
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any

from . import link

SENT = re.compile(r"ansible(\.module_utils(\..*)?)?$|ansible_collections(\.|$)")

# By import name. Each has `text`, or a `file` on this machine, or a `redirect`. None is known not to exist.
sources: dict[str, Any] = {}


def bytes_of(source: dict[str, Any]) -> bytes:
    if "text" in source:
        return str(source["text"]).encode("utf-8", "surrogateescape")
    with open(source["file"], "rb") as file:
        return file.read()


class Loader(SourceFileLoader):
    def __init__(self, name: str, source: dict[str, Any]) -> None:
        super().__init__(name, source.get("file", name))
        self.source = source

    def path_stats(self, path: str) -> Any:
        # Only a file on this machine can have its bytecode beside it.
        if "text" in self.source:
            raise OSError
        return super().path_stats(path)

    def get_data(self, path: str) -> bytes:
        return bytes_of(self.source) if path == self.path else super().get_data(path)

    def exec_module(self, module: ModuleType) -> None:
        if "redirect" in self.source:
            sys.modules[self.name] = importlib.import_module(self.source["redirect"])
            return
        super().exec_module(module)
        if self.name == "ansible":
            # A module may import more of an Ansible that this Python has.
            module.__path__ = pkgutil.extend_path([], "ansible")
        elif self.name == "ansible.module_utils.common.respawn":
            importlib.import_module(f"{__package__}.respawn").prepare(module)


class Finder:
    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        if not SENT.match(name):
            return None
        if name not in sources and link.current:
            sources[name] = link.ask("source", name=name)
        source = sources.get(name)
        if not source:
            return None
        loader = Loader(name, source)
        spec = ModuleSpec(name, loader, origin=loader.path, is_package=source["isPackage"])
        spec.has_location = True
        return spec


def add(more: dict[str, Any]) -> None:
    if not sources:
        sys.meta_path.insert(0, Finder())
    sources.update(more)


def write_all(folder: str) -> None:
    """As a tree that another Python can import from."""
    for name, source in sources.items():
        if not source:
            continue
        file = os.path.join(folder, *name.split(".")) + ("/__init__.py" if source["isPackage"] else ".py")
        os.makedirs(os.path.dirname(file), exist_ok=True)
        alias = f"import importlib, sys; sys.modules[__name__] = importlib.import_module({source.get('redirect')!r})"
        with open(file, "wb") as out:
            out.write(alias.encode() if "redirect" in source else bytes_of(source))
