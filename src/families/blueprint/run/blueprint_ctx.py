"""Runs a blueprint's Python script with stand-ins for Cloudify's `ctx`.

Arguments: the script's name, a copy of it, and its own.
"""

import copy
import json
import logging
import os
import socket
import sys
import traceback
import types
from typing import Any, Dict, Iterator, NoReturn, Optional, Sequence

ADDRESS = os.environ["TRUEUP_CTX"]


class NonRecoverableError(Exception):
    def __init__(self, *args: object, **_: object) -> None:
        super().__init__(*args)


class RecoverableError(Exception):
    def __init__(self, message: object = "", retry_after: Optional[float] = None, **_: object) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def ask(*words: object) -> Any:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(ADDRESS)
        connection.sendall(json.dumps({"words": words}, allow_nan=False).encode() + b"\n")
        answer = json.load(connection.makefile(encoding="utf-8"))
    if "error" in answer:
        raise NonRecoverableError(answer["error"])
    return answer["value"]


class Properties(Dict[str, Any]):
    """Tells trueup which properties are read, so that a change to one of them reruns the script."""

    def __init__(self, prefix: Sequence[str]) -> None:
        super().__init__(ask(*prefix, "node", "unread_properties"))
        self.prefix = prefix

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            raise KeyError(key)
        return ask(*self.prefix, "node", "properties", [key])

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401 (this is `get`)

    def copy(self) -> Any:
        return ask(*self.prefix, "node", "properties")

    get_all = copy

    def __iter__(self) -> Iterator[str]:
        return iter(self.copy())

    def items(self) -> Any:
        return self.copy().items()

    def values(self) -> Any:
        return self.copy().values()


class Instance:
    def __init__(self, prefix: Sequence[str]) -> None:
        self.prefix = prefix
        vars(self).update(ask(*prefix, "instance"))
        self.runtime_properties = ask(*prefix, "instance", "runtime_properties")
        self.stored = copy.deepcopy(self.runtime_properties)

    def update(self, *_: object, **__: object) -> None:
        for key in self.stored.keys() - self.runtime_properties.keys():
            ask(*self.prefix, "instance", "forget", key)
        for key, value in self.runtime_properties.items():
            if key not in self.stored or repr(self.stored[key]) != repr(value):
                ask(*self.prefix, "instance", "runtime_properties", [key], "=", value)
        self.stored = copy.deepcopy(self.runtime_properties)


class Party:
    def __init__(self, *prefix: str) -> None:
        self.node = types.SimpleNamespace(**ask(*prefix, "node"), properties=Properties(prefix))
        self.instance = Instance(prefix)


class Progress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        ask("logger", record.levelname, self.format(record))


class Context:
    def __init__(self) -> None:
        self.type = ask("type")
        self.workflow_id = ask("workflow_id")
        self.deployment = types.SimpleNamespace(**ask("deployment"))
        self.blueprint = types.SimpleNamespace(**ask("blueprint"))
        self.operation = types.SimpleNamespace(**ask("operation"), retry=self.retry_operation)
        self.logger = logging.Logger("ctx", logging.INFO)
        self.logger.addHandler(Progress())
        if self.type == "node-instance":
            self.parties = [Party()]
            self.node, self.instance = self.parties[0].node, self.parties[0].instance
        else:
            self.source, self.target = Party("source"), Party("target")
            self.parties = [self.source, self.target]

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"trueup's ctx has no {name!r} here. docs/blueprints.md lists what it has.")

    def get_resource(self, resource_path: str) -> Any:
        return ask("get_resource", resource_path)

    def get_resource_and_render(self, resource_path: str, template_variables: object = None) -> Any:
        return ask("get_resource_and_render", resource_path, {"template_variables": template_variables})

    def download_resource(self, resource_path: str, target_path: Optional[str] = None) -> Any:
        return ask("download_resource", resource_path, target_path and os.path.abspath(target_path))

    def download_resource_and_render(
        self, resource_path: str, target_path: Optional[str] = None, template_variables: object = None
    ) -> Any:
        self.store()
        options = {
            "target_path": target_path and os.path.abspath(target_path),
            "template_variables": template_variables,
        }
        return ask("download_resource_and_render", resource_path, options)

    def returns(self, _value: object) -> None:
        pass

    def abort_operation(self, message: object = None) -> NoReturn:
        raise NonRecoverableError(message)

    def retry_operation(self, message: object = None, retry_after: Optional[float] = None) -> NoReturn:
        raise RecoverableError(message, retry_after)

    def store(self) -> None:
        for party in self.parties:
            party.instance.update()


def provide(name: str, **members: object) -> types.ModuleType:
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(members, __path__=[])
    return module


def main(source: str, script: str, *arguments: str) -> None:
    ctx, inputs = Context(), ask("inputs")
    provide(
        "cloudify",
        ctx=ctx,
        state=provide("cloudify.state", ctx=ctx, ctx_parameters=inputs),
        decorators=provide("cloudify.decorators", operation=lambda function=None, **_: function or (lambda f: f)),
        exceptions=provide(
            "cloudify.exceptions",
            NonRecoverableError=NonRecoverableError,
            RecoverableError=RecoverableError,
            OperationRetry=RecoverableError,
        ),
    )
    sys.argv = [source, *arguments]
    sys.path[0] = os.path.dirname(source)
    try:
        with open(script, "rb") as file:
            code = compile(file.read(), source, "exec")
        exec(code, {"__name__": "__main__", "__file__": source, "ctx": ctx})
    except RecoverableError as error:
        ask("retry_operation", str(error), error.retry_after)
    except NonRecoverableError as error:
        ask("abort_operation", str(error))
    except Exception as error:
        traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
        sys.exit(1)
    finally:
        ctx.store()


main(*sys.argv[1:])
