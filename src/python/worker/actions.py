"""Action plugins, run with Ansible's own task, play context and connection. The modules that they call go to trueup."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleActionSkip
from ansible.playbook.block import Block
from ansible.playbook.play import Play
from ansible.playbook.play_context import PlayContext
from ansible.playbook.role import Role
from ansible.playbook.task import Task
from ansible.plugins import loader as loaders
from ansible.plugins.action import ActionBase
from ansible.template import Templar

from . import controller, link, versions
from .values import pack, unpack

# Loaded here, so that a warm parent has them.
loaders.connection_loader.get("ansible.builtin.local", class_only=True)
loaders.shell_loader.get("ansible.builtin.sh", class_only=True)


def execute_module(
    action: Any, module_name: str | None = None, module_args: Any = None, *_args: Any, **more: Any
) -> Any:
    task = action._task
    result = link.ask(
        "module",
        name=module_name or task.action,
        args=pack(task.args if module_args is None else module_args),
        isChecked=bool(task.check_mode),
        environment=pack(task.environment),
        ignoresUnknown=bool(more.get("ignore_unknown_opts")),
    )
    return unpack(result)


# On the class, since an action may start others.
ActionBase._execute_module = execute_module


def new_task(keywords: dict[str, Any], role: Any, search_path: list[str], loader: Any) -> Any:
    play = Play()
    task = Task(block=Block(play=play))
    if role:
        task._role = Role(play=play)
        task._role._role_name, task._role._role_path = role["name"], role["path"]
    task._loader = loader
    for key, value in keywords.items():
        setattr(task, key, value)
    task._ds = {"name": task.name, task.action: task.args}
    # This process runs one task, whose copies need it too.
    Task.get_search_path = lambda _: list(search_path)
    return task


def new_connection(play_context: Any) -> Any:
    connection = loaders.connection_loader.get("ansible.builtin.local", play_context, None)
    connection.set_options()
    connection._shell.set_options()
    return connection


def run(
    name: str,
    keywords: Any,
    role: Any,
    search_path: list[str],
    folders: Any,
    folder: str,
    vault_passwords: list[str],
) -> Any:
    loader, variables = controller.data_loader(folder, vault_passwords), versions.task_variables()
    task = new_task(unpack(keywords), role, search_path, loader)
    play_context = PlayContext()
    play_context.check_mode, play_context.diff, play_context.no_log = task.check_mode, task.diff, task.no_log
    play_context.connection, play_context.remote_addr = "local", variables.get("ansible_host")
    action = controller.loader_of("action", folders).get(
        name,
        task=task,
        connection=new_connection(play_context),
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
    finally:
        action.cleanup()
        loader.cleanup_all_tmp_files()
    if not isinstance(result, dict):
        raise TypeError(f"it returned a {type(result).__name__}. Return a dictionary")
    # Since 2.19 a fact stays a template if the action marks it as one.
    members = [
        [pack(key), pack(value, key == "ansible_facts" and versions.HAS_TRUST)]
        for key, value in result.items()
        if key != "exception"
    ]
    return ["dict", members]
