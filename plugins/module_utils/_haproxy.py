"""Taking a server out of HAProxy's rotation and putting it back, over the runtime socket."""

from __future__ import annotations

import csv
import socket
import time
from collections.abc import Callable, Collection

from ._errors import FleetError
from ._values import Json

Row = dict[str, str]


def drain(address: str, server: str, seconds: int) -> Json:
    _set(address, server, "drain")
    busy = _wait(address, server, seconds, lambda row: row["scur"] == "0")
    cut = f"{server} still had requests after {seconds} seconds (gfxfleet_drain_seconds). They may be cut."
    return {"changed": True, "notes": [cut] if busy else []}


def ready(address: str, server: str, seconds: int, ports: Collection[int]) -> Json:
    """Wait for the back ends that lead to `ports`. The server's others have no service behind them."""
    _set(address, server, "ready")

    def up(row: Row) -> bool:
        port = row.get("addr", "").rpartition(":")[2]
        return row["status"] in ("UP", "no check") or (port.isdigit() and int(port) not in ports)

    if down := _wait(address, server, seconds, up):
        raise FleetError(
            f"HAProxy still shows {down[0]['pxname']}/{server} as {down[0]['status']} ({down[0]['check_status']}) "
            f"after {seconds} seconds, though the service answers on the host. Check its address and the firewall."
        )
    return {"changed": True, "notes": []}


def _set(address: str, server: str, state: str) -> None:
    for row in _rows(address, server):
        if refusal := _ask(address, f"set server {row['pxname']}/{server} state {state}").strip():
            raise FleetError(f"HAProxy answered {refusal!r}. Its stats socket needs `level admin`.")


def _wait(address: str, server: str, seconds: int, done: Callable[[Row], bool]) -> list[Row]:
    deadline = time.monotonic() + seconds
    while (rest := [row for row in _rows(address, server) if not done(row)]) and time.monotonic() < deadline:
        time.sleep(0.2)
    return rest


def _rows(address: str, server: str) -> list[Row]:
    """The server in each back end. Where someone has put it into maintenance it is left so."""
    rows = list(csv.DictReader(_ask(address, "show stat -1 4 -1").removeprefix("# ").splitlines()))
    if not (ours := [row for row in rows if row.get("svname") == server]):
        known = ", ".join(sorted({row.get("svname") or "" for row in rows})[:20]) or "none"
        raise FleetError(f"HAProxy has no server named {server!r}; it has {known}. Set gfxfleet_haproxy_server.")
    return [row for row in ours if not row["status"].startswith("MAINT")]


def _ask(address: str, command: str) -> str:
    host, _, port = address.rpartition(":")
    try:
        if address.startswith("/") or not port.isdigit():
            connection = socket.socket(socket.AF_UNIX)
            connection.settimeout(30)
            connection.connect(address)
        else:
            connection = socket.create_connection((host.strip("[]"), int(port)), 30)
        with connection, connection.makefile() as answer:
            connection.sendall(f"{command}\n".encode())
            return answer.read()
    except OSError as error:
        raise FleetError(f"HAProxy does not answer at {address}: {error}. Set gfxfleet_haproxy_socket.") from error
