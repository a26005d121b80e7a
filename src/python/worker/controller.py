"""Sets up the user's Ansible for the plugins that run on the controller. Its names are mostly private."""

from __future__ import annotations

import base64
import importlib
import json
import threading
from typing import Any

from ansible import context
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultLib, VaultSecret
from ansible.plugins import loader as loaders
from ansible.utils.display import Display

from . import link, versions
from .values import Dialect


def set_up(collection_roots: list[str], flags: dict[str, Any]) -> None:
    context.CLIARGS = type(context.CLIARGS)(flags)
    Display().verbosity = flags["verbosity"]
    loaders.init_plugin_loader(collection_roots)
    Display.display = display
    Display.warning = Display.error = lambda _, msg, *_args, **_options: notify("warning", msg)
    Display.deprecated = deprecated
    versions.adapt()
    report_decryption()


def report_decryption() -> None:
    """trueup masks a vault's content, whoever opens the vault."""
    decrypt = VaultLib.decrypt_and_get_vault_id

    def reporting(*args: Any, **options: Any) -> Any:
        opened = decrypt(*args, **options)
        notify("vault", base64.b64encode(opened[0]).decode())
        return opened

    VaultLib.decrypt_and_get_vault_id = reporting


def notify(kind: str, text: object, **details: object) -> None:
    link.send({"notice": kind, "text": str(text), **details})


def display(_: object, msg: object, *_args: object, **options: object) -> None:
    if not options.get("log_only"):
        notify("display", msg)


def deprecated(
    _: object, msg: str, version: object = None, removed: bool = False, date: object = None, **more: Any
) -> None:
    if removed:
        raise importlib.import_module("ansible.errors").AnsibleError(msg)
    notify("deprecation", msg, when=str(date or version or ""), collection=more.get("collection_name"))


def loader_of(kind: str, folders: dict[str, list[str]]) -> Any:
    """`folders` are those beside playbooks and in roles. Ansible reads the configured ones from its own settings."""
    for each, paths in folders.items():
        for path in paths:
            getattr(loaders, f"{each}_loader").add_directory(path)
    return getattr(loaders, f"{kind}_loader")


def warm(kind: str, name: str, folders: dict[str, list[str]]) -> bool:
    importlib.import_module(f"{__package__}.{kind}s")
    loader_of(kind, folders).get(name, class_only=True)
    return threading.active_count() == 1


def data_loader(folder: str, vault_passwords: list[str]) -> Any:
    loader = DataLoader()
    loader.set_basedir(folder)
    known = [("default", VaultSecret(password.encode())) for password in vault_passwords]
    loader.set_vault_secrets(known)
    versions.share_vault_secrets(known)
    Dialect.as_vaulted = lambda ciphertext: loader.load(f"!vault {json.dumps(ciphertext)}")
    return loader
