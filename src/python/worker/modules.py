"""Runs modules that are built on AnsibleModule. Each prints its result and exits, as it would under Ansible."""

from __future__ import annotations

import ast
import contextlib
import gc
import hashlib
import importlib
import json
import os
import platform
import resource
import sys
import threading
import traceback
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from . import imports, process

compiled: dict[str, CodeType] = {}


def add(sources: dict[str, Any]) -> None:
    imports.add(sources)
    importlib.import_module("ansible.module_utils.basic")


def text_of(source: dict[str, Any]) -> bytes:
    """The oldest modules have a comment where Ansible puts the import."""
    return imports.bytes_of(source).replace(
        b"#<<INCLUDE_ANSIBLE_MODULE_COMMON>>", b"from ansible.module_utils.basic import *"
    )


def warm(name: str, env: dict[str, str]) -> bool:
    """Does the module's first imports, and runs none of its own code. False if a fork would lose threads."""
    os.environ.update(env)
    source = imports.sources[name]
    tree = ast.parse(text_of(source), source["file"])
    compiled[name] = compile(tree, source["file"], "exec", dont_inherit=True)
    scope = {"__name__": name, "__package__": name.rpartition(".")[0]}
    for statement in tree.body:
        # A call or an assignment to os.environ may be there to affect the imports that follow.
        if not only_declares(statement):
            break
        for each in statement.body if isinstance(statement, ast.Try) else [statement]:
            if isinstance(each, (ast.Import, ast.ImportFrom)):
                with contextlib.suppress(Exception):
                    exec(compile(ast.Module([each], type_ignores=[]), source["file"], "exec"), scope)
    return threading.active_count() == 1


def only_declares(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Try):
        return all(map(only_declares, statement.body))
    if isinstance(statement, ast.Assign):
        return all(isinstance(target, ast.Name) for target in statement.targets)
    if isinstance(statement, ast.Expr):
        return not isinstance(statement.value, ast.Call)
    return isinstance(statement, (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef))


def run(
    name: str,
    arguments: str,
    switches: dict[str, Any],
    cwd: str | None,
    env: dict[str, str] | None = None,
    precondition: dict[str, str] | None = None,
) -> None:
    """Returns only if the precondition does not hold."""
    os.environ.update(env or {})
    if cwd:
        # Another user may have no way into the playbook's folder.
        with contextlib.suppress(PermissionError):
            os.chdir(cwd)
    if precondition and not has_content(**precondition):
        return
    try:
        check_python(switches["version"])
        limit_open_files(switches["rlimit_nofile"])
        give_arguments(json.loads(arguments), switches)
        run_as_main(name)
    except SystemExit as stop:
        if not isinstance(stop.code, (int, type(None))):
            print(stop.code, file=sys.stderr)
        process.finish(stop.code if isinstance(stop.code, int) else int(stop.code is not None))
    except BaseException:
        name_secrets()
        traceback.print_exc()
        process.finish(1)
    process.finish(0)


def name_secrets() -> None:
    """A module masks its `no_log` arguments only in its answer. Without one, external-result.ts does, by this line."""
    kind = getattr(sys.modules.get("ansible.module_utils.basic"), "AnsibleModule", ())
    modules = [each for each in gc.get_objects() if issubclass(type(each), kind)]
    values = [str(value) for module in modules for value in getattr(module, "no_log_values", ())]
    if values:
        print(f"\ntrueup no_log: {json.dumps(values)}", file=sys.stderr)


def check_python(ansible_version: str) -> None:
    """Under a Python that is too old, Ansible's code would fail with a syntax error."""
    minor = int(ansible_version.split(".")[1])
    oldest = 9 if minor >= 20 else 8 if minor >= 18 else 7
    if sys.version_info < (3, oldest):
        problem = f"{sys.executable} is Python {platform.python_version()}, and ansible-core {ansible_version} needs"
        advice = "Install a newer one, or name it in ansible_python_interpreter."
        print(json.dumps({"failed": True, "msg": f"{problem} 3.{oldest}. {advice}"}))
        sys.exit(1)


def limit_open_files(most: int) -> None:
    if most:
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        # As in Ansible, a limit that the system refuses is passed over.
        with contextlib.suppress(ValueError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard)
            )


def has_content(file: str, checksum: str) -> bool:
    path, digest = os.path.expanduser(os.path.expandvars(file)), hashlib.sha1()
    if os.path.islink(path) or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as content:
        for chunk in iter(lambda: content.read(1 << 20), b""):
            digest.update(chunk)
    return digest.hexdigest() == checksum


def give_arguments(arguments: dict[str, Any], switches: dict[str, Any]) -> None:
    basic: Any = importlib.import_module("ansible.module_utils.basic")
    # A switch that this version lacks would fail the task.
    known = importlib.import_module("ansible.module_utils.common.parameters").PASS_VARS
    arguments.update({f"_ansible_{key}": value for key, value in switches.items() if key in known})
    basic._ANSIBLE_ARGS = json.dumps({"ANSIBLE_MODULE_ARGS": arguments}).encode()
    basic._ANSIBLE_PROFILE = "legacy"


def run_as_main(name: str) -> None:
    source = imports.sources[name]
    loader = imports.Loader(name, source)
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(
        __file__=loader.path,
        __loader__=loader,
        __package__=name.rpartition(".")[0],
        __spec__=ModuleSpec(name, loader),
        _module_fqn=name,
    )
    sys.argv = [loader.path]
    # An earlier task may have renamed the host.
    vars(platform)["_uname_cache"] = None
    exec(compiled.get(name) or compile(text_of(source), loader.path, "exec", dont_inherit=True), vars(main))


def main() -> None:
    """For a job that may outlive the run: one module, with no line to trueup."""
    order = json.loads(sys.stdin.buffer.readline())
    imports.add(order.pop("sources"))
    run(**order)
