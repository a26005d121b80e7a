"""Action plugins, run with Ansible's own task, play context and connection. The modules that they call go to trueup."""

from __future__ import annotations

import contextlib
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleActionSkip, AnsibleConnectionFailure
from ansible.playbook.block import Block
from ansible.playbook.play import Play
from ansible.playbook.play_context import PlayContext
from ansible.playbook.role import Role
from ansible.playbook.task import Task
from ansible.plugins import loader as loaders
from ansible.plugins.action import ActionBase
from ansible.template import Templar

from . import by_plugins, connections, controller, versions
from .values import pack, unpack


def execute_module(
    action: Any, module_name: str | None = None, module_args: Any = None, *args: Any, **more: Any
) -> Any:
    if hasattr(action._connection, "runs_modules"):
        return by_plugins.plain(ansibles_execute_module(action, module_name, module_args, *args, **more))
    task = action._task
    result = connections.ask(
        "module",
        name=module_name or task.action,
        args=pack(task.args if module_args is None else module_args),
        # synchronize swaps its connection for a local one.
        isLocal=not hasattr(action._connection, "is_trueups"),
        isChecked=bool(task.check_mode),
        environment=pack(task.environment),
        isAsync=bool(more.get("wrap_async")),
        ignoresUnknown=bool(more.get("ignore_unknown_opts")),
    )
    return unpack(result)


# On the class, since an action may start others.
ansibles_execute_module, ActionBase._execute_module = ActionBase._execute_module, execute_module


def new_task(attributes: dict[str, Any], search_path: list[str], loader: Any) -> Any:
    play = assign(Play(), attributes["play"])
    task = Task(block=Block(play=play))
    if "role" in attributes:
        task._role = assign(Role(play=play), attributes["role"])
    task._loader = loader
    assign(task, attributes["task"])
    task._ds = {"name": task.name, task.action: task.args}
    if not versions.HAS_TRUST:
        task.resolved_action, Task.untemplated_args = task.action, {}
    # This process runs one task, whose copies need these too.
    Task.get_path = lambda _: attributes["place"]
    Task.get_search_path = lambda _: list(search_path)
    return task


def assign(target: Any, attributes: dict[str, Any]) -> Any:
    for key, value in attributes.items():
        setattr(target, key, value)
    return target


def run(
    name: str,
    attributes: Any,
    target: Any,
    search_path: list[str],
    folders: Any,
    folder: str,
    vault_passwords: list[str],
) -> Any:
    loader, variables = controller.data_loader(folder, vault_passwords), versions.task_variables()
    task = new_task(unpack(attributes), search_path, loader)
    play_context = PlayContext()
    play_context.check_mode, play_context.diff, play_context.no_log = task.check_mode, task.diff, task.no_log
    play_context.remote_addr = variables.get("ansible_host")
    action_loader = controller.loader_of("action", folders)
    is_by_plugins = bool(target) and "plugins" in target
    if is_by_plugins:
        connection = by_plugins.for_task(task, play_context, variables, **target["plugins"])
    else:
        connection = connections.new_connection(play_context, target)
    action = action_loader.get(
        name,
        task=task,
        connection=connection,
        play_context=play_context,
        loader=loader,
        templar=Templar(loader=loader, variables=variables),
        shared_loader_obj=loaders,
    )
    if action is None:
        raise ImportError(f"Ansible cannot load the action '{name}'")
    try:
        result = action.run(task_vars=variables)
    except (AnsibleActionFail, AnsibleActionSkip) as error:
        status = "skipped" if isinstance(error, AnsibleActionSkip) else "failed"
        result = {**error.result, status: True, "msg": str(error)}
    except AnsibleConnectionFailure as error:
        result = {"unreachable": True, "msg": str(error)}
    finally:
        with contextlib.suppress(AnsibleConnectionFailure):
            action.cleanup()
            if is_by_plugins:
                connection.close()
        loader.cleanup_all_tmp_files()
    if not isinstance(result, dict):
        raise TypeError(f"it returned a {type(result).__name__}. Return a dictionary")
    # Since 2.19 a template stays one if it is trusted, to be rendered where it is used.
    return pack({key: value for key, value in result.items() if key != "exception"}, versions.HAS_TRUST)
