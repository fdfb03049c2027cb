"""Accounts, and whether one may open a device node. A trial as root would prove nothing, so it is worked out."""

from __future__ import annotations

import grp
import os
import pwd
import struct
from contextlib import suppress
from typing import NamedTuple

from .._gpu.groups import IMAGE_GROUPS, LOCAL_GROUPS
from .._gpu.tree import Tree, unsigned

_READ_WRITE = 6
_ACL_USER, _ACL_OWNING_GROUP, _ACL_GROUP = 0x02, 0x04, 0x08


class Account(NamedTuple):
    name: str
    uid: int
    gids: frozenset[int]
    home: str = ""


def find(tree: Tree, name: str) -> Account | None:
    """By name or by number."""
    if not tree.live:
        return next((account for account in local_accounts(tree) if name in (account.name, str(account.uid))), None)
    try:
        entry = pwd.getpwuid(int(name)) if name.isdecimal() else pwd.getpwnam(name)
    except (KeyError, ValueError, OverflowError):
        return None
    return Account(entry.pw_name, entry.pw_uid, frozenset(os.getgrouplist(entry.pw_name, entry.pw_gid)), entry.pw_dir)


def local_accounts(tree: Tree) -> list[Account]:
    groups = _groups(tree)
    return [
        Account(row[0], uid, frozenset({gid, *(number for _, number, members in groups if row[0] in members)}), row[5])
        for row in _rows(tree, "/etc/passwd")
        if len(row) > 5 and (uid := unsigned(row[2])) is not None and (gid := unsigned(row[3])) is not None
    ]


def group_name(tree: Tree, gid: int) -> str | None:
    if tree.live:
        with suppress(KeyError):
            return grp.getgrgid(gid).gr_name
    return next((name for name, number, _ in _groups(tree) if number == gid), None)


def may_open(tree: Tree, node: str, account: Account) -> bool:
    status = tree.stat(node)
    if status is None or account.uid == 0:
        return True
    if account.uid == status.st_uid:
        return _grants(status.st_mode >> 6)
    # With an ACL, such as the one logind gives to whoever sits at the machine, the mode's group bits are its mask.
    mask = status.st_mode >> 3
    entries = acl(tree, node) or [(_ACL_OWNING_GROUP, mask, 0)]
    own = [bits for tag, bits, number in entries if tag == _ACL_USER and number == account.uid]
    through_groups = [
        bits
        for tag, bits, number in entries
        if (tag == _ACL_GROUP and number in account.gids)
        or (tag == _ACL_OWNING_GROUP and status.st_gid in account.gids)
    ]
    if own or through_groups:
        return any(_grants(bits & mask) for bits in own or through_groups)
    return _grants(status.st_mode)


def acl(tree: Tree, node: str) -> list[tuple[int, int, int]]:
    """Each entry's tag, permission bits and user or group."""
    try:
        return list(struct.iter_unpack("<HHI", os.getxattr(tree.local(node), "system.posix_acl_access")[4:]))
    except OSError:
        return []


def _grants(bits: int) -> bool:
    return bits & _READ_WRITE == _READ_WRITE


def _rows(tree: Tree, path: str) -> list[list[str]]:
    return [line.strip().split(":") for line in (tree.text(path) or "").splitlines()]


def _groups(tree: Tree) -> list[tuple[str, int, list[str]]]:
    rows = [row for path in (LOCAL_GROUPS, IMAGE_GROUPS) for row in _rows(tree, path) if len(row) > 3]
    return [(row[0], gid, row[3].split(",")) for row in rows if (gid := unsigned(row[2])) is not None]
