"""Changes to the group database."""

from __future__ import annotations

import fcntl
import grp
import os
import shutil
import subprocess
from pathlib import Path

from .._errors import FleetError
from .._gpu.groups import IMAGE_GROUPS, LOCAL_GROUPS, read_groups
from .._gpu.tree import Tree

# The file that lckpwdf(3), and so every tool of shadow-utils, locks.
_LOCK = "/etc/.pwd.lock"


def name_of(gid: int) -> str | None:
    try:
        return grp.getgrgid(gid).gr_name
    except KeyError:
        return next((name for name, found in read_groups(Tree(Path("/")), IMAGE_GROUPS).items() if found == gid), None)


def create(name: str, gid: int | None) -> None:
    _run("groupadd", "--system", *(["--gid", str(gid)] if gid else []), name)


def join(user: str, group: str, gid: int) -> None:
    """Unlike usermod, gpasswd also takes a user who comes from a directory service."""
    _make_local(group, gid)
    _run("gpasswd", "--add", user, group)


def _make_local(group: str, gid: int) -> None:
    """Members can be added only in /etc/group, and groupadd refuses a name that an ostree image or LDAP has."""
    if group in read_groups(Tree(Path("/")), LOCAL_GROUPS):
        return
    with open(os.open(_LOCK, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        # Appended in place, so that the file keeps its SELinux label.
        with open(LOCAL_GROUPS, "r+b") as stream:
            separator = b"" if stream.read()[-1:] in (b"", b"\n") else b"\n"
            stream.write(separator + f"{group}:x:{gid}:\n".encode())


def _run(program: str, *arguments: str) -> None:
    path = shutil.which(program, path=f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin")
    if path is None:
        raise FleetError(f"{program} is not installed. It is in the package passwd, or on Fedora shadow-utils.")
    done = subprocess.run([path, *arguments], capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise FleetError(f"'{program} {' '.join(arguments)}' failed: {done.stderr.strip()}")
