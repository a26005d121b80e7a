"""Notices what a fresh Python would see and a warm one would not: a library, a group, or a change to the login."""

from __future__ import annotations

import os
import pwd
import site
import sys

LOGIN_FILES = """/etc/environment /etc/default/locale /etc/security/limits.conf /etc/security/limits.d /etc/localtime
    /etc/profile /etc/profile.d ~/.bash_profile ~/.bashrc ~/.profile ~/.ssh/environment"""

stamps: dict[str, int | None] = {}
groups: list[int] = []


def stamp_of(path: str) -> int | None:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return None


def groups_now() -> list[int]:
    try:
        account = pwd.getpwuid(os.getuid())
    except KeyError:
        return []
    return os.getgrouplist(account.pw_name, account.pw_gid)


def remember() -> None:
    libraries = (*sys.path, *site.getsitepackages(), site.getusersitepackages())
    stamps.update({path: stamp_of(path) for path in (*libraries, *map(os.path.expanduser, LOGIN_FILES.split()))})
    stamps["/etc/group"] = stamp_of("/etc/group")
    groups.extend(groups_now())


def have_changed() -> bool:
    changed = [path for path, stamp in stamps.items() if stamp_of(path) != stamp]
    return groups_now() != groups if changed == ["/etc/group"] else bool(changed)
