"""The containers that are meant to use a GPU, read from the engines' records: asking an engine may hang."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import _paths
from .._gpu.tree import Tree, unsigned
from . import settings
from .accounts import Account
from .rule import NotRun

_DOCKER = "/var/lib/docker"
_PODMAN = "/var/lib/containers/storage"
_ROOTLESS_PODMAN = ".local/share/containers/storage"


class Container(NamedTuple):
    name: str
    image: str
    #: The host's device nodes, or folders of them, that it was given.
    devices: list[str]
    #: Its process as the host's kernel sees it. None when that is not known.
    account: Account | None
    environment: settings.Environment
    running: bool
    #: The account whose rootless Podman runs it.
    owner: Account | None = None
    keeps_groups: bool = False
    confined: bool = False
    #: Why the engine could not start it.
    error: str = ""

    def has(self, node: str) -> bool:
        return any(f"{node}/".startswith(f"{device.rstrip('/')}/") for device in self.devices)


def gpu_containers(tree: Tree, accounts: list[Account], unread: dict[str, str]) -> list[Container]:
    """Adds to `unread` the engines whose records are closed to this account."""
    engines = {"docker-containers": _docker(tree), "podman-containers": _podman(tree, _PODMAN, None)}
    for account in accounts:
        engines[f"podman-containers-of-{account.name}"] = _podman(tree, f"{account.home}/{_ROOTLESS_PODMAN}", account)
    found: list[Container] = []
    for name, containers in engines.items():
        try:
            found += containers
        except NotRun as reason:
            unread[name] = str(reason)
    # The collection's own get the devices that they need at each start, and none when they serve from the CPU.
    ours = tree.names(str(_paths.SERVICES))
    meant = (one for one in found if "/dev/kfd" in one.devices or (one.running and "rocm" in one.image.lower()))
    return [one for one in meant if one.name not in ours]


def _docker(tree: Tree) -> Iterator[Container]:
    root = _record(tree, "/etc/docker/daemon.json").get("data-root") or _DOCKER
    for folder in _folders(tree, f"{root}/containers"):
        record, options = _record(tree, f"{folder}/config.v2.json"), _record(tree, f"{folder}/hostconfig.json")
        state, config = record.get("State") or {}, record.get("Config") or {}
        if not (state.get("Running") or state.get("Error")):
            continue
        name = str(record.get("Name", "")).lstrip("/")
        devices = [device["PathOnHost"] for device in options.get("Devices") or []]
        if options.get("Privileged") or options.get("Runtime") == "amd" or "amd" in str(options.get("DeviceRequests")):
            devices.append("/dev")
        yield Container(
            name=name,
            image=config.get("Image", ""),
            devices=devices,
            account=_process(tree, state.get("Pid"), name),
            environment=settings.from_pairs(config.get("Env") or [], f"the container {name}"),
            running=bool(state.get("Running")),
            confined="container_t" in (record.get("ProcessLabel") or ""),
            error=state.get("Error") or "",
        )


def _podman(tree: Tree, storage: str, owner: Account | None) -> Iterator[Container]:
    folders = _folders(tree, f"{storage}/overlay-containers")
    runtime = f"/run/user/{owner.uid}/containers" if owner else "/run/containers/storage"
    listed = {entry["id"]: entry for entry in _json(tree, f"{storage}/overlay-containers/containers.json") or []}
    for folder in folders:
        key = folder.rpartition("/")[2]
        spec, entry = _record(tree, f"{folder}/userdata/config.json"), listed.get(key, {})
        if not spec:
            continue
        name = (entry.get("names") or [key[:12]])[0]
        process = spec.get("process") or {}
        user = process.get("user") or {}
        gids = frozenset([user.get("gid", 0), *(user.get("additionalGids") or [])])
        # Rootless Podman cannot make nodes, so it mounts the host's.
        devices = [device["path"] for device in (spec.get("linux") or {}).get("devices") or []]
        devices += [mount["source"] for mount in spec.get("mounts") or [] if mount.get("source", "").startswith("/dev")]
        yield Container(
            name=name,
            image=json.loads(entry.get("metadata") or "{}").get("image-name", ""),
            devices=devices,
            account=None if owner else Account(name, user.get("uid", 0), gids),
            environment=settings.from_pairs(process.get("env") or [], f"the container {name}"),
            running=tree.exists(f"/proc/{tree.number(f'{runtime}/overlay-containers/{key}/userdata/pidfile')}"),
            owner=owner,
            keeps_groups=(spec.get("annotations") or {}).get("run.oci.keep_original_groups") == "1",
            confined="container_t" in process.get("selinuxLabel", ""),
        )


def _process(tree: Tree, pid: object, name: str) -> Account | None:
    fields = dict(re.findall(r"^(Uid|Gid|Groups):(.*)", tree.text(f"/proc/{pid}/status") or "", re.MULTILINE))
    uid = unsigned("".join(fields.get("Uid", "").split()[:1]))
    gids = frozenset(map(int, f"{fields.get('Gid', '')} {fields.get('Groups', '')}".split()))
    return None if uid is None else Account(name, uid, gids)


def _folders(tree: Tree, parent: str) -> list[str]:
    try:
        return [f"{parent}/{name}" for name in sorted(os.listdir(tree.local(parent)))]
    except PermissionError as error:
        raise NotRun(f"Only root may read {parent}.") from error
    except OSError:
        return []


def _json(tree: Tree, path: str) -> Any:
    try:
        return json.loads(tree.text(path) or "null")
    except ValueError:
        return None


def _record(tree: Tree, path: str) -> dict[str, Any]:
    record = _json(tree, path)
    return record if isinstance(record, dict) else {}
