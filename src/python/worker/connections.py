"""An action's connection. For another host or user it has the options of Ansible's own, and trueup does the work."""

from __future__ import annotations

import base64
import os
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.playbook.play_context import PlayContext
from ansible.plugins import loader as loaders

from . import by_plugins, controller, link
from .variables import Variables

# Loaded here, so that a warm parent has them.
for each in ("local", "ssh"):
    loaders.connection_loader.get(each, class_only=True)
loaders.shell_loader.get("ansible.builtin.sh", class_only=True)


def ask(question: str, **args: object) -> Any:
    try:
        answer = link.ask(question, **args)
    except link.Refused as error:
        raise AnsibleError(str(error)) from None
    if isinstance(answer, dict) and "unreachable" in answer:
        raise AnsibleConnectionFailure(answer["unreachable"])
    return answer


def exec_command(cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
    done = ask("exec", line=os.fsdecode(cmd), data=base64.b64encode(in_data or b"").decode(), sudoable=sudoable)
    return done["rc"], base64.b64decode(done["stdout"]), base64.b64decode(done["stderr"])


def run(folders: Any, plugins: dict[str, Any], **_more: object) -> None:
    """For `meta: reset_connection`, where the connection is Ansible's own."""
    controller.loader_of("connection", folders)
    by_plugins.new_connection(PlayContext(), Variables(renders=True), **plugins).reset()


def new_connection(play_context: Any, target: dict[str, Any] | None) -> Any:
    for key, value in (target["context"] if target else {"connection": "local"}).items():
        setattr(play_context, key, value)
    connection = loaders.connection_loader.get("ssh" if target else "local", play_context, None)
    connection.set_options(direct=target and target["options"])
    connection._shell.set_options(direct=target and target["shell"])
    if target:
        # It is the become user's already, so files need not be handed from one user to another.
        vars(connection).update(
            is_trueups=True,
            transport=play_context.connection,
            exec_command=exec_command,
            put_file=lambda local, remote: ask("put", local=os.path.abspath(os.fsdecode(local)), remote=remote),
            fetch_file=lambda remote, local: ask("fetch", remote=remote, local=os.path.abspath(os.fsdecode(local))),
            reset=lambda: ask("reset"),
        )
    return connection
