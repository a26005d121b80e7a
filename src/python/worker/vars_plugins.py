"""Vars plugins. One process answers all of a run's questions, so a plugin's own cache lasts as it does in Ansible."""

from __future__ import annotations

from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.inventory.host import Host
from ansible.vars import plugins as ansibles

from . import controller, errors, inventories, link, versions
from .values import pack


class Kept:
    loader: Any = None
    inventory: Any = None
    revision: int | None = None


def enabled_plugins(folders: Any) -> list[Any]:
    """In Ansible's order: those that need no enabling, then the enabled ones."""
    loader = controller.loader_of("vars", folders)
    if loader._paths is None or not loader._plugin_instance_cache:
        ansibles._prime_vars_loader()
        for name in filter(None, constants.VARIABLE_PLUGINS_ENABLED):
            if loader.get(name) is None:
                controller.notify("warning", f"There is no vars plugin '{name}'. Install it, or correct the name.")
    return list(filter(None, map(loader.get, list(loader._plugin_instance_cache))))


def variables_from(plugin: Any, folder: str, entities: list[Any]) -> Any:
    # Before 2.20 this also knew the methods that came before `get_vars`.
    adapter = getattr(ansibles, "get_plugin_vars", None)
    try:
        found = (
            adapter(Kept.loader, plugin, folder, entities)
            if adapter
            else plugin.get_vars(Kept.loader, folder, entities)
        )
        if not isinstance(found, dict):
            raise TypeError(f"it returned a {type(found).__name__}. Return a dictionary")
        return pack(found, True) if found else None
    except Exception as error:
        reason = errors.describe(error, plugin._original_path)["error"]
        raise AnsibleError(f"The vars plugin '{plugin.ansible_name}' failed: {reason}") from None


def answer(plugins: list[Any], folder: str, kind: str, names: list[str]) -> list[Any]:
    """What each plugin gives, with its file. None marks the place of host_group_vars, whose files trueup reads."""
    inventory = Kept.inventory
    entities = [inventory.groups[name] if kind == "group" else inventory.get_host(name) or Host(name) for name in names]
    layers: list[Any] = []
    for plugin in plugins:
        if plugin.ansible_name == "ansible.builtin.host_group_vars":
            layers.append(None)
        else:
            found = variables_from(plugin, folder, entities)
            layers += [[plugin._original_path, found]] if found else []
    return layers


def run(
    stage: str,
    questions: list[dict[str, Any]],
    revision: int,
    folders: Any,
    folder: str,
    vault_passwords: list[str],
) -> list[list[Any]]:
    if Kept.loader is None:
        Kept.loader = controller.data_loader(folder, vault_passwords)
        versions.read_json_as_yaml(Kept.loader)
    Kept.loader.set_basedir(folder)
    if Kept.revision != revision:
        Kept.inventory, Kept.revision = inventories.build(link.ask("inventory"), is_complete=True), revision
    plugins = [plugin for plugin in enabled_plugins(folders) if ansibles._plugin_should_run(plugin, stage)]
    return [answer(plugins, **question) for question in questions]
