"""The first code to run: it makes the worker's other files importable from memory."""

from __future__ import annotations

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

PACKAGE = "trueup_worker"


class Files:
    def __init__(self, texts: dict[str, str]) -> None:
        self.texts = {f"{PACKAGE}.{name}".replace(".__init__", ""): text for name, text in texts.items()}

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        if name not in self.texts:
            return None
        return ModuleSpec(name, self, is_package=name == PACKAGE)  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self.texts[module.__name__], f"<{module.__name__}>", "exec"), vars(module))


def boot(texts: dict[str, str], entry: str) -> None:
    sys.meta_path.insert(0, Files(texts))
    importlib.import_module(f"{PACKAGE}.{entry}").main()
