"""A host in the few words that a fleet report has room for."""

from __future__ import annotations

import time
from typing import Any

from .._errors import FleetError
from .._gpu.memory import model_memory
from .._gpu.model import Gpu
from .._service.status import status
from .host import Host

Json = dict[str, Any]


def summary(host: Host) -> Json:
    found = machine(host)
    try:
        deployed = status()
    except (FleetError, OSError) as error:
        return {**found, "not_read": [{"id": "builds-and-services", "reason": str(error)}]}
    builds = [_build(build) for build in deployed["builds"] if build["current"]]
    return {**found, "builds": builds, "services": [_service(service) for service in deployed["services"]]}


def machine(host: Host) -> Json:
    found = {"system": host.system.get("PRETTY_NAME"), "kernel": host.kernel, "gpus": [*map(_gpu, host.amdgpu["gpus"])]}
    try:
        return {**found, "rocm": host.rocm["version"]}
    except FleetError:
        return {**found, "rocm": "unknown"}  # The diagnosis gives the reason.


def _gpu(gpu: Gpu) -> Json:
    memory = model_memory(gpu)
    facts = {"name": gpu["name"], "gfx": gpu["gfx"], "pci": gpu["pci"], "usable": gpu["usable"]}
    return {**facts, "memory_bytes": memory.total_bytes, "memory_used_bytes": memory.used_bytes}


def _build(manifest: Json) -> Json:
    inputs = manifest["inputs"]
    digest = inputs["sources"].get("source") or next(iter(inputs["sources"].values()), "")
    version = digest[:8]
    return {"name": inputs["recipe"], "version": version, "key": manifest["name"], "targets": inputs["targets"]}


def _service(service: Json) -> Json:
    proof = service["proof"]
    when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(proof["time"]))
    return {
        "name": service["unit"],
        "state": "serving" if service["serving"] else "down" if service["enabled"] else "stopped",
        "device": service["device"],
        "model": service["model"],
        "proof": {"time": when, **{key: proof.get(key) for key in ("answer", "speed", "speed_unit")}},
    }
