"""A task's variables, each fetched from trueup when it is first read."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any

from . import link
from .values import unpack

if TYPE_CHECKING:
    # To mypy a dict is a MutableMapping already, so it cannot come second.
    LazyDict = dict[Any, Any]
else:

    class LazyDict(MutableMapping, dict):
        """Its `get`, `items` and the like go through `__getitem__`, which a dict's do not."""


class Variables(LazyDict):
    """A dict too, since plugins test for one. The dict itself holds what has been fetched or set."""

    def __init__(self, path: list[Any] | None = None) -> None:
        self.path = path or []
        self.missing: set[Any] = set()

    def __getitem__(self, name: Any) -> Any:
        if not dict.__contains__(self, name) and name not in self.missing and isinstance(name, str):
            found = link.ask("variable", path=[*self.path, name])
            if found:
                self[name] = unpack(found[0])
            else:
                self.missing.add(name)
        return dict.__getitem__(self, name)

    def __setitem__(self, name: Any, value: Any) -> None:
        dict.__setitem__(self, name, value)

    def __delitem__(self, name: Any) -> None:
        self[name]
        dict.__delitem__(self, name)
        self.missing.add(name)

    def __iter__(self) -> Iterator[Any]:
        theirs = [name for name in link.ask("names", path=self.path) if name not in self.missing]
        return iter(dict.fromkeys([*theirs, *dict.__iter__(self)]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return not self.path or len(self) > 0

    def __repr__(self) -> str:
        return repr(dict(self))

    def copy(self) -> Variables:
        twin = Variables(self.path)
        twin.missing = set(self.missing)
        for name, value in dict.items(self):
            twin[name] = value
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Variables:
        twin = self.copy()
        for name, value in dict.items(self):
            twin[name] = copy.deepcopy(value, memo)
        return twin

    def __or__(self, other: Mapping[Any, Any]) -> Variables:
        twin = self.copy()
        twin.update(other)
        return twin

    def __ror__(self, other: Mapping[Any, Any]) -> Variables:
        return self | {name: value for name, value in other.items() if name not in self}
