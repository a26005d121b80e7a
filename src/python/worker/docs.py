"""Reads a module's documentation, without running the module."""

from __future__ import annotations

import json
import os
from typing import Any

from ansible.plugins.loader import fragment_loader
from ansible.utils.plugin_docs import get_docstring


def warm() -> bool:
    return False


def read(files: list[str], fragment_folders: list[str]) -> Any:
    """From the first file that has any, with its fragments merged. It may lie in a YAML file beside the code."""
    for folder in fragment_folders:
        fragment_loader.add_directory(folder)
    for file in files:
        stem = os.path.splitext(file)[0]
        for each in filter(os.path.isfile, [file, f"{stem}.yml", f"{stem}.yaml"]):
            if each.endswith((".py", ".yml", ".yaml")):
                doc, examples, returns, _ = get_docstring(each, fragment_loader, is_module=True)
                if doc:
                    return json.loads(json.dumps({"doc": doc, "examples": examples, "returns": returns}, default=str))
    return None
