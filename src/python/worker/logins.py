"""Turns a Kubernetes client that has a login of its own towards the gateway."""

from __future__ import annotations

import base64
import copy
import functools
import re
from typing import Any, Callable

GATEWAY = re.compile(r"https://127\.0\.0\.1:\d+/clusters/")


def redirect(client: Any, rest: Any, ask: Callable[..., Any]) -> None:
    headers = [name for name in client.default_headers if name.lower() == "authorization"]
    access = ask("login", **login_of(client.configuration, client.default_headers[headers[0]] if headers else None))
    if not access and not GATEWAY.match(client.configuration.host):
        raise RuntimeError(f"Check mode cannot guard this process's own login to {client.configuration.host}")
    # Other clients may share the settings.
    settings = copy.copy(client.configuration)
    settings.proxy = settings.proxy_headers = None
    if access:
        settings.host, settings.ssl_ca_cert, settings.verify_ssl = access["server"], access["certificateFile"], True
        settings.api_key = dict.fromkeys(("authorization", "BearerToken"), f"Bearer {access['token']}")
        settings.api_key_prefix = {}
        for name in (
            "cert_file",
            "key_file",
            "refresh_api_key_hook",
            "tls_server_name",
            "assert_hostname",
            "ca_cert_data",
        ):
            setattr(settings, name, None)
        for name in headers:
            del client.default_headers[name]
    client.configuration, client.rest_client = settings, rest.RESTClientObject(settings)
    # `stream` has bound the old settings to its WebSocket.
    if isinstance(client.request, functools.partial):
        client.request = functools.partial(client.request.func, settings, **client.request.keywords)


def login_of(settings: Any, header: str | None) -> dict[str, Any]:
    """As the entries of a kubeconfig, with the content of its files: the client removes those that it made."""
    given = header or settings.auth_settings().get("BearerToken", {}).get("value") or ""
    scheme, _, credentials = given.strip().partition(" ")
    user = {"client-certificate-data": data_of(settings.cert_file), "client-key-data": data_of(settings.key_file)}
    if scheme.lower() == "basic":
        user["username"], _, user["password"] = base64.b64decode(credentials).decode().partition(":")
    else:
        user["token"] = credentials.strip()
    cluster = {
        "server": settings.host,
        "insecure-skip-tls-verify": not settings.verify_ssl,
        "certificate-authority-data": settings.verify_ssl and data_of(settings.ssl_ca_cert),
        "tls-server-name": getattr(settings, "tls_server_name", None),
        "proxy-url": settings.proxy,
    }
    return {"cluster": filled(cluster), "user": filled(user), "noProxy": getattr(settings, "no_proxy", None) or ""}


def filled(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if value}


def data_of(file: str | None) -> str | None:
    if not file:
        return None
    with open(file, "rb") as opened:
        return base64.b64encode(opened.read()).decode()
