"""Tells trueup what a plugin does with clusters. In check mode and in an operator, that goes through the gateway."""

from __future__ import annotations

import functools
import importlib
import os
import re
import sys
import time
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from . import link

IS_CHECKED = bool(os.environ.pop("TRUEUP_CHECK_MODE", None))
KUBECONFIG = os.environ.get("KUBECONFIG")
CLIENT = "kubernetes.client.api_client"
MAY_USE_CLUSTER = re.compile(r"\b(kubectl|oc|helm\d?|kubeconfig)\b", re.IGNORECASE)
# A shorter sleep is seldom a wait for a controller.
SHORTEST_WAIT = 1


def install() -> None:
    """Call it before any plugin is imported, since `from time import sleep` keeps what it finds."""
    sys.meta_path.insert(0, Finder())
    if "subprocess" in sys.modules:
        watch_programs(sys.modules["subprocess"])
    if IS_CHECKED:
        watch_sleep()


def ask(question: str, **args: object) -> Any:
    """None where nobody can answer: in a process that a plugin has forked, or while Ansible is set up."""
    if not link.current or link.current.pid != os.getpid():
        return None
    try:
        return link.ask(question, **args)
    except link.Refused:
        return None


def watch_sleep() -> None:
    real_sleep = time.sleep

    def sleep(seconds: Any) -> None:
        if seconds < SHORTEST_WAIT or not ask("skipsWait"):
            real_sleep(seconds)

    time.sleep = sleep


def watch_client(module: Any) -> None:
    call_api = module.ApiClient.call_api

    @functools.wraps(call_api)
    def watched(client: Any, *args: Any, **options: Any) -> Any:
        method = args[1] if len(args) > 1 else options.get("method")
        if not IS_CHECKED and method != "GET":
            ask("willWrite")
        # Not when the client is made: its settings may be filled in afterwards.
        if getattr(client, "_guarded_host", None) != client.configuration.host:
            if IS_CHECKED or ask("isIntercepted"):
                importlib.import_module(f"{__package__}.logins").redirect(client, module.rest, ask)
            client._guarded_host = client.configuration.host
        return call_api(client, *args, **options)

    module.ApiClient.call_api = watched


def watch_programs(module: Any) -> None:
    start = module.Popen.__init__

    @functools.wraps(start)
    def watched(program: Any, args: Any, *more: Any, **options: Any) -> None:
        is_line = isinstance(args, (str, bytes, os.PathLike))
        args = args if is_line else list(args)
        words = [os.fsdecode(each) for each in ([args] if is_line else args)]
        env = options.get("env")
        variables = {
            os.fsdecode(key): os.fsdecode(value) for key, value in (os.environ if env is None else env).items()
        }
        if MAY_USE_CLUSTER.search(" ".join(words)) or variables.get("KUBECONFIG") != KUBECONFIG:
            folder = os.path.abspath(os.fsdecode(options.get("cwd") or "."))
            guarded = ask("willRun", words=words, kubeconfig=variables.get("KUBECONFIG"), cwd=folder)
            if guarded:
                args = guarded["words"][0] if is_line else guarded["words"]
                options["env"] = {**variables, **guarded.get("variables", {}), "KUBECONFIG": guarded["kubeconfig"]}
        start(program, args, *more, **options)

    module.Popen.__init__ = watched


WATCHED = {CLIENT: watch_client, "subprocess": watch_programs}


class Finder:
    def find_spec(self, name: str, path: Any = None, _target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in WATCHED else None
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = Loader(name, spec.origin)
        return spec


class Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        WATCHED[self.name](module)
