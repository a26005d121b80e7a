"""What differs between the versions of ansible-core. 2.19 replaced its templating."""

from __future__ import annotations

import contextlib
import functools
import importlib
import secrets
from collections.abc import Iterator, Mapping
from typing import Any, Callable

from ansible import template

from .values import Dialect
from .variables import Variables

# Since 2.19 text is data unless it is marked as trusted. Before, it was a template unless marked as unsafe.
HAS_TRUST = hasattr(template, "trust_as_template")


def templating(name: str) -> Any:
    return importlib.import_module(f"ansible._internal._templating.{name}")


class Rendered(Mapping):  # type: ignore[type-arg]
    """Variables as Ansible's Jinja wants them: each is rendered when it is read."""

    def __init__(self, variables: Variables) -> None:
        self.variables = variables

    def __getitem__(self, name: str) -> Any:
        return templating("_lazy_containers").lazify_container({name: self.variables[name]})[name]

    def __contains__(self, name: object) -> bool:
        return name in self.variables

    def __iter__(self) -> Iterator[str]:
        return iter(self.variables)

    def __len__(self) -> int:
        return len(self.variables)


def yaml_text() -> Any:
    """Before 2.19, the type of text that was loaded from YAML."""
    return importlib.import_module("ansible.parsing.yaml.objects").AnsibleUnicode


def with_plain_text(value: Any, convert: Callable[[str], str]) -> Any:
    """Converts the text that is marked neither as YAML's nor as unsafe."""
    if type(value) is dict:
        return {key: with_plain_text(item, convert) for key, item in value.items()}
    if type(value) is list:
        return [with_plain_text(item, convert) for item in value]
    return convert(value) if type(value) is str else value


def read_json_as_yaml(loader: Any) -> None:
    """Before 2.19 a JSON file gave plain text, which we could not tell from what a plugin computes."""
    if not HAS_TRUST:
        load = loader.load
        loader.load = lambda *args, **options: with_plain_text(load(*args, **options), yaml_text())


def keep_computed_text_as_data() -> None:
    """Before 2.19 `compose` and the like would render a machine's tags, which others may have written."""
    if HAS_TRUST:
        return
    Dialect.as_trusted = yaml_text()
    variables = template.Templar.available_variables
    template.Templar.available_variables = variables.setter(
        lambda templar, given: variables.fset(templar, with_plain_text(given, Dialect.as_data))
    )


def adapt() -> None:
    if not HAS_TRUST:
        unsafe = importlib.import_module("ansible.utils.unsafe_proxy").wrap_var
        Dialect.as_data = lambda text: unsafe(text) if "{" in text or "#jinja2" in text else text
        Dialect.is_trusted = lambda text: isinstance(text, yaml_text()) and not hasattr(text, "__UNSAFE__")
        Dialect.undefined = lambda message: template.AnsibleUndefined(hint=message)
        Dialect.omit = f"__omit_place_holder__{secrets.token_hex(20)}"
        return
    Dialect.as_trusted, Dialect.is_trusted = template.trust_as_template, template.is_trusted_as_template
    Dialect.omit = templating("_utils").Omit
    Dialect.undefined = lambda message: templating("_jinja_common").UndefinedMarker(
        hint=message, _no_template_source=True
    )
    Dialect.templating = lambda: within(bare_templar())
    # It takes no mapping but a plain dict, which would have to hold every variable.
    templating("_lazy_containers").register_known_types(Variables)
    jinja = templating("_jinja_bits")
    layers_of = jinja._flatten_and_lazify_vars

    def flatten(mapping: object) -> Any:
        if isinstance(mapping, (Variables, Rendered)):
            return [Rendered(mapping) if isinstance(mapping, Variables) else mapping]
        return layers_of(mapping)

    jinja._flatten_and_lazify_vars = flatten


@functools.lru_cache(maxsize=None)
def bare_templar() -> Any:
    return template.Templar()


@contextlib.contextmanager
def within(templar: Any, is_loop: bool = False) -> Iterator[None]:
    """Since 2.19 a lookup or a filter may count on being called from a template."""
    with contextlib.ExitStack() as stack:
        if HAS_TRUST:
            options = templating("_engine").TemplateOptions.DEFAULT
            context = templating("_utils").TemplateContext(template_value="", templar=templar._engine, options=options)
            stack.enter_context(context)
            stack.enter_context(templating("_jinja_common").JinjaCallContext(accept_lazy_markers=False))
            stack.enter_context(templating("_jinja_plugins")._LookupContext(invoked_as_with=is_loop))
        yield


def task_variables() -> Variables:
    variables = Variables()
    if not HAS_TRUST:
        dict.__setitem__(variables, "omit", Dialect.omit)
    return variables


def share_vault_secrets(known: list[Any]) -> None:
    context = getattr(importlib.import_module("ansible.parsing.vault"), "VaultSecretsContext", None)
    if context:
        context.initialize(context(known))
