"""The addresses of AMD's repositories, with the operator's mirrors and keys applied."""

from __future__ import annotations

import re

from .names import within
from .offers import Offer
from .platforms import Platform
from .releases import KEYS
from .settings import Settings
from .sources import Repository

_RADEON_KEY = "rocm/rocm.gpg.key"


def of_rocm(offer: Offer, settings: Settings) -> Repository:
    folder = offer.platform.per_target_folder
    if offer.layout == "classic":
        server, path, key = "repo.radeon.com", f"rocm/apt/{_folder(offer.version)}", _RADEON_KEY
        return _repository("rocm", server, path, offer.platform.classic_suite, key, settings)
    if within(offer.version, "7"):
        server, path, key = "repo.amd.com", "rocm/packages-multi-arch", "rocm/packages-multi-arch/gpg/rocm.gpg"
    else:
        server, path, key = "stable.repo.amd.com", "rocm/core/packages", "rocm/gpg/packages.gpg"
    return _repository("rocm", server, f"{path}/{folder}", "stable", key, settings)


def of_driver(release: str, platform: Platform, settings: Settings) -> Repository:
    path = f"amdgpu/{_folder(release)}/ubuntu"
    return _repository("amdgpu", "repo.radeon.com", path, platform.driver_suite, _RADEON_KEY, settings)


def _folder(release: str) -> str:
    return re.sub(r"^(\d+\.\d+)\.0$", r"\1", release)


def _repository(name: str, server: str, path: str, suite: str | None, key: str, settings: Settings) -> Repository:
    base = settings.mirrors.get(server, f"https://{server}")
    return {
        "name": name,
        "uri": f"{base}/{path}",
        "suite": suite or "",
        "key_url": f"{base}/{key}",
        "fingerprint": settings.fingerprints.get(server, KEYS[server]),
    }
