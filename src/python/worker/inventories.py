"""Inventory plugins. Each is given the hosts and groups of the earlier sources, and may change them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ansible.inventory import manager
from ansible.inventory.data import InventoryData
from ansible.utils.display import Display
from ansible.utils.vars import load_extra_vars

from . import controller, errors, versions
from .values import pack, unpack


def warm() -> bool:
    """To import this file is all that there is to do."""
    return True


@contextmanager
def without_warnings() -> Iterator[None]:
    warning, Display.warning = Display.warning, lambda *_args, **_options: None
    try:
        yield
    finally:
        Display.warning = warning


def build(known: dict[str, Any], is_complete: bool = False) -> Any:
    """trueup's inventory as Ansible's. Its faults have been reported already."""
    with without_warnings():
        inventory = InventoryData()
        inventory.processed_sources = known["folders"]
        for host in known["hosts"]:
            inventory.add_host(host["name"])
            inventory.hosts[host["name"]].vars = unpack(host["vars"])
        for group in known["groups"]:
            inventory.add_group(group["name"])
        for group in known["groups"]:
            entry = inventory.groups[group["name"]]
            entry.vars, entry.priority = unpack(group["vars"]), group["priority"]
            for child in group["children"]:
                entry.add_child_group(inventory.groups[child])
        for group in known["groups"]:
            for name in group["hosts"]:
                inventory.groups[group["name"]].add_host(inventory.hosts[name])
        if is_complete:
            inventory.reconcile_inventory()
    return inventory


def describe(inventory: Any) -> dict[str, Any]:
    hosts = [{"name": name, "vars": pack(host.vars, True)} for name, host in inventory.hosts.items()]
    groups = [
        {
            "name": name,
            "vars": pack(group.vars, True),
            "priority": group.priority,
            "hosts": [host.name for host in group.hosts if host.name in inventory.hosts],
            "children": [child.name for child in group.child_groups if child.name in inventory.groups],
        }
        for name, group in inventory.groups.items()
    ]
    return {"hosts": hosts, "groups": groups}


def mark_unchanged(after: dict[str, Any], before: dict[str, Any]) -> None:
    """trueup keeps its own value for these, which knows its file and line, and whether it is a template."""
    for kind in ("hosts", "groups"):
        earlier = {each["name"]: {str(name): value for name, value in each["vars"][1]} for each in before[kind]}
        for each in after[kind]:
            old = earlier.get(each["name"], {})
            for member in each["vars"][1]:
                if str(member[0]) in old and repr(old[str(member[0])]) == repr(member[1]):
                    member[1] = ["unchanged", None]


def parse(plugin: Any, inventory: Any, loader: Any, source: str, uses_cache: bool) -> None:
    inventory.current_source = source
    # Since 2.19 this marks the text of a plugin that declares `trusted_by_default`.
    wrapper = getattr(manager, "_InventoryDataWrapper", None)
    if wrapper:
        inventory = wrapper(inventory, target_plugin=plugin, origin=manager.Origin(description=source))
    plugin.parse(inventory, loader, source, cache=uses_cache)
    # Only a plugin with a cache has all that this needs.
    with suppress(AttributeError):
        plugin.update_cache_if_changed()


def accepts(plugin: Any, source: str) -> bool:
    try:
        return bool(plugin.verify_file(source))
    except Exception:
        return False


def run(
    names: list[str],
    source: str,
    known: dict[str, Any],
    extra_vars: Any,
    uses_cache: bool,
    folders: Any,
    folder: str,
    vault_passwords: list[str],
) -> dict[str, Any]:
    """The inventory as the first plugin that can read the source leaves it, or else what went wrong."""
    loader = controller.data_loader(folder, vault_passwords)
    versions.keep_computed_text_as_data()
    load_extra_vars.extra_vars = unpack(extra_vars)
    failures = []
    for name in names:
        file = None
        try:
            plugin = controller.loader_of("inventory", folders).get(name)
            if plugin is None:
                failures.append(f"There is no inventory plugin '{name}'. Install its collection, or correct the name.")
            elif accepts(plugin, source):
                file, inventory = plugin._original_path, build(known)
                before = describe(inventory)
                parse(plugin, inventory, loader, source, uses_cache)
                after = describe(inventory)
                mark_unchanged(after, before)
                return {"inventory": after, "failures": []}
        except Exception as error:
            failures.append(f"The plugin '{name}' failed: {errors.describe(error, file)['error']}")
    return {"failures": failures}
