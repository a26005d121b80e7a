"""For a filter that asks for Jinja's context or environment: one with the task's variables, and trueup's filters."""

from __future__ import annotations

import functools
from typing import Any

import jinja2

from . import link
from .values import pack, unpack
from .variables import Variables


class Functions(dict):  # type: ignore[type-arg]
    """Jinja's own, and then any that trueup has."""

    def __init__(self, kind: str, own: dict[str, Any]) -> None:
        super().__init__(own)
        self.kind = kind

    def __missing__(self, name: str) -> Any:
        if not link.ask("hasFunction", kind=self.kind, name=name):
            raise KeyError(name)
        self[name] = functools.partial(apply, self.kind, name)
        return self[name]

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default

    def __contains__(self, name: Any) -> bool:
        return self.get(name) is not None


def apply(*given: Any, **kwargs: Any) -> Any:
    kind, name, *args = given
    return unpack(link.ask("function", kind=kind, name=name, args=pack(args), kwargs=pack(kwargs)))


def look_up(*args: Any, **kwargs: Any) -> Any:
    return unpack(link.ask("lookup", args=pack(args), kwargs=pack(kwargs)))


@functools.lru_cache(maxsize=None)
def environment() -> Any:
    made = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True)
    made.filters, made.tests = Functions("filter", made.filters), Functions("test", made.tests)
    query = functools.partial(look_up, wantlist=True)
    made.globals.update(lookup=look_up, query=query, q=query)
    return made


class Context(jinja2.runtime.Context):
    """Jinja's own lists only the variables that have been fetched."""

    def keys(self) -> Any:
        return self.get_all().keys()

    def values(self) -> Any:
        return self.get_all().values()

    def items(self) -> Any:
        return self.get_all().items()


def new_context() -> Any:
    return Context(environment(), environment().globals | Variables(renders=True), None, {})
