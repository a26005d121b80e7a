"""A task's variables, each fetched from trueup when it is first read."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from typing import Any

from . import link
from .values import Dialect, LazyDict, unpack, unpack_or_error


class Variables(LazyDict):
    """A dict too, since plugins test for one. The dict itself holds what has been fetched or set."""

    def __init__(self, path: list[Any] | None = None, renders: bool = False) -> None:
        self.path = path or []
        # Otherwise a template that fails or calls a lookup comes as it was written.
        self.renders = renders
        self.is_listed = False
        self.missing: set[Any] = set()
        self.assigned: set[Any] = set()

    def __getitem__(self, name: Any) -> Any:
        if dict.__contains__(self, name) or name in self.missing or not isinstance(name, str):
            return dict.__getitem__(self, name)
        assigned = [] if self.path else [each for each in self.assigned if isinstance(each, str)]
        found = link.ask("variable", path=[*self.path, name], renders=self.renders, assigned=assigned)
        if not found:
            self.missing.add(name)
            raise KeyError(name)
        # A plugin that goes through all the variables must not fail on one that it has no use for.
        value = unpack_or_error(found[0]) if self.is_listed else unpack(found[0])
        if isinstance(value, Exception):
            return Dialect.undefined(str(value))
        if isinstance(value, Variables):
            value.renders = self.renders
        dict.__setitem__(self, name, value)
        return value

    def __setitem__(self, name: Any, value: Any) -> None:
        self.assigned.add(name)
        dict.__setitem__(self, name, value)

    def __delitem__(self, name: Any) -> None:
        self[name]
        dict.__delitem__(self, name)
        self.missing.add(name)

    def __iter__(self) -> Iterator[Any]:
        self.is_listed = True
        theirs = [name for name in link.ask("names", path=self.path) if name not in self.missing]
        return iter(dict.fromkeys([*theirs, *dict.__iter__(self)]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, name: Any) -> bool:
        if dict.__contains__(self, name) or name in self.missing or not isinstance(name, str):
            return dict.__contains__(self, name)
        return bool(link.ask("hasVariable", path=[*self.path, name]))

    def raw_get(self, name: str) -> Any:
        """As Ansible's `hostvars` has."""
        return self.get(name)

    def __bool__(self) -> bool:
        return not self.path or len(self) > 0

    def copy(self) -> Variables:
        twin = Variables(self.path, self.renders)
        twin.missing, twin.assigned = set(self.missing), set(self.assigned)
        dict.update(twin, dict.items(self))
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Variables:
        twin = self.copy()
        for name, value in dict.items(self):
            dict.__setitem__(twin, name, copy.deepcopy(value, memo))
        return twin

    def __or__(self, other: Mapping[Any, Any]) -> Variables:
        twin = self.copy()
        twin.update(other)
        return twin

    def __ror__(self, other: Mapping[Any, Any]) -> Variables:
        return self | {name: value for name, value in other.items() if name not in self}
