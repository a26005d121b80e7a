"""Lookup plugins. `wantlist`, `errors` and joining with commas are trueup's job."""

from __future__ import annotations

from typing import Any

from ansible.template import Templar

from . import controller, versions
from .values import pack, unpack


def run(
    name: str, terms: Any, options: Any, is_loop: bool, folders: Any, folder: str, vault_passwords: list[str]
) -> Any:
    loader, variables = controller.data_loader(folder, vault_passwords), versions.task_variables()
    templar = Templar(loader=loader, variables=variables)
    lookup = controller.loader_of("lookup", folders).get(name, loader=loader, templar=templar)
    if lookup is None:
        raise ImportError(f"Ansible cannot load the lookup '{name}'")
    with versions.within(templar, is_loop):
        return pack(lookup.run(unpack(terms), variables=variables, **unpack(options)), versions.HAS_TRUST)
