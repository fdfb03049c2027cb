"""What a user's own engine needs."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .._errors import FleetError
from .engine import account


def subordinate_ranges(text: str, user: str, uid: int) -> list[range]:
    """A user's ranges in the text of /etc/subuid or /etc/subgid, in the order that engines map them."""
    rows = [line.strip().split(":") for line in text.splitlines()]
    return [
        range(int(row[1]), int(row[1]) + int(row[2]))
        for row in rows
        if len(row) == 3 and row[0] in (user, str(uid)) and row[1].isdigit() and row[2].isdigit()
    ]


def host_gid(user: str, gid: int, subgid: Path = Path("/etc/subgid")) -> int:
    """The host's number for group `gid` of the user's rootless Docker, where 1 is the first id lent to them."""
    text = subgid.read_text(errors="replace") if subgid.exists() else ""
    offset = gid - 1
    for lent in subordinate_ranges(text, user, account(user).pw_uid):
        if offset < len(lent):
            return lent[offset]
        offset -= len(lent)
    raise FleetError(
        f"{subgid} lends {user} fewer than {gid} group ids, so their rootless containers cannot hold group {gid}, "
        f"which owns the GPU. Give them a free range with `usermod --add-subuids FIRST-LAST --add-subgids FIRST-LAST "
        f"{user}`, or take them out of gpu_containers_rootless_users."
    )


@contextmanager
def session(user: str) -> Iterator[None]:
    """Have the user's systemd running, as after a login.

    Without it Podman keeps its state in /tmp and remembers that for good, which breaks it after the next boot.
    """
    unit = f"user@{account(user).pw_uid}.service"
    if _succeeds("systemctl", "is-active", unit):
        yield
        return
    if not _succeeds("systemctl", "start", unit):
        raise FleetError(f"The systemd instance of {user} does not start. See `journalctl --unit {unit}`.")
    try:
        yield
    finally:
        logged_in_meanwhile = _succeeds("loginctl", "show-user", user)
        if not logged_in_meanwhile:
            _succeeds("systemctl", "stop", unit)


def _succeeds(*command: str) -> bool:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
