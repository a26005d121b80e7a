"""A host that Ansible's own connection and become plugins reach. Ansible then sends and runs the modules too."""

from __future__ import annotations

import atexit
import os
import re
import shutil
import tempfile
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.plugins import loader as loaders

from . import link
from .values import Dialect
from .variables import Variables

SECRET = re.compile(r"_(pass|password|passphrase|token|secret|secret_key|secret_access_key|api_key)$")
# A plugin has no keyword for these flags, only a variable.
AS_VARIABLES = ("ssh_common_args", "ssh_extra_args")


def for_task(task: Any, play_context: Any, variables: Variables, temp: str, **plugins: Any) -> Any:
    # Ansible's locks on its cache of modules do not reach from one of our processes to another.
    constants.DEFAULT_LOCAL_TMP = tempfile.mkdtemp(dir=temp)
    atexit.register(shutil.rmtree, constants.DEFAULT_LOCAL_TMP, ignore_errors=True)
    # trueup keeps the time, and the job.
    task.async_val = 0
    path = ["ansible_delegated_vars", task.delegate_to] if task.delegate_to else []
    host = Variables(path, renders=True)
    connection = new_connection(play_context, host, **plugins)
    connection.runs_modules = True
    if task.delegate_to and "inventory_file" not in host and play_context.connection != "ansible.builtin.local":
        # A host that only `delegate_to` names is given this machine's Python, as localhost is.
        variables["ansible_delegated_vars"][task.delegate_to]["ansible_python_interpreter"] = "auto_silent"
    return connection


def new_connection(play_context: Any, host: Variables, name: str, method: str | None, keywords: dict[str, str]) -> Any:
    for attribute, names in constants.MAGIC_VARIABLE_MAPPING.items():
        found = list(values_of(names, host).values())
        if found and not attribute.startswith("become"):
            setattr(play_context, attribute, found[0])
    play_context.connection, play_context.become, play_context.become_method = name, bool(method), method
    connection = loaders.connection_loader.get(name, play_context, None, ansible_playbook_pid=str(os.getppid()))
    if connection.force_persistence or getattr(connection._shell, "_IS_WINDOWS", False):
        raise AnsibleError(f"The connection '{name}' is persistent or for Windows. Run this play with Ansible.")
    keys = {"timeout": play_context.timeout, "remote_user": play_context.remote_user, **keywords}
    configure("connection", connection, host, keys)
    configure("shell", connection._shell, host, keys)
    if method:
        become = loaders.become_loader.get(method)
        if become.require_tty and not connection.has_tty:
            raise AnsibleError(f"The become method '{method}' needs a terminal, which the connection '{name}' lacks.")
        connection.set_become_plugin(become)
        configure("become", become, host, keys)
        for option in filter(become.has_option, ("become_user", "become_flags", "become_exe", "become_pass")):
            setattr(play_context, option, become.get_option(option))
    return connection


def configure(kind: str, plugin: Any, host: Variables, keys: dict[str, Any]) -> None:
    flags = {f"ansible_{name}": keys[name] for name in AS_VARIABLES if name in keys}
    options = {**flags, **values_of(constants.config.get_plugin_vars(kind, plugin._load_name), host)}
    plugin.set_options(task_keys={key: value for key, value in keys.items() if value is not None}, var_options=options)


def values_of(names: Any, host: Variables) -> dict[str, Any]:
    """Those that are set, but not by a fact: a host has no say in how it is reached."""
    found = {name: host[name] for name in names if name in host and host[name] is not Dialect.omit}
    facts = host.get("ansible_facts", {}) if found else {}
    for name, value in found.items():
        if SECRET.search(name) and value:
            link.ask("secret", text=str(value))
    return {name: value for name, value in found.items() if value not in (None, facts.get(name[len("ansible_") :]))}


def plain(result: dict[str, Any]) -> dict[str, Any]:
    """Since 2.19 a module's warnings and deprecations come as objects."""
    if "warnings" in result:
        result["warnings"] = [each.event.msg if hasattr(each, "event") else each for each in result["warnings"]]
    if "deprecations" in result:
        notices = result["deprecations"]
        result["deprecations"] = [{"msg": each.event.msg} if hasattr(each, "event") else each for each in notices]
    return result
