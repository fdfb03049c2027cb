"""Taking away what the collection put on a host: the unused parts, or all of it."""

from __future__ import annotations

import pwd
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from . import _paths as paths
from ._build import store as builds
from ._build.workshop import ACCOUNT
from ._containers import pruning
from ._files import locked
from ._service import records, transaction
from ._system import attempt, remove, run


def prune(keep_builds: int, downloads: bool, wanted_models: Sequence[str], check: bool) -> list[str]:
    """The lock keeps a switch from starting on something that is about to go."""
    with transaction.lock():
        used = list(records.in_use())
        surplus = builds.surplus((deployment["build"] for deployment in used), keep_builds)
        kept = {*wanted_models, *(deployment["model_id"] for deployment in used)}
        unused = [path for path in paths.MODELS.glob("*") if path.name not in kept] + [*paths.SOURCES.glob("[!.]*")]
        unused = unused if downloads else []
        for name in [] if check else surplus:
            builds.discard(name)
        for path in [] if check else unused:
            with locked(path / ".lock" if path.is_dir() else path.with_name(f".{path.name}.lock")):
                remove(path)
        images = pruning.prune({deployment["image"] for deployment in used}, keep_builds, check)
    return [*surplus, *images, *map(str, unused)]


def uninstall(remove_models: bool, check: bool) -> list[str]:
    """Everything but ROCm, which its role removes first, while its record is still here."""
    services = sorted(path.name for path in paths.SERVICES.glob("*"))
    state = [path for path in paths.STATE.glob("*") if remove_models or path != paths.MODELS]
    links = [path for path in paths.ON_PATH.glob("*") if builds.is_our_link(path)]
    folders = (paths.PROGRAMS, paths.CACHE, paths.CONFIG, paths.LOGS, paths.LOCKS)
    found: list[Path] = [*links, *state, *(folder for folder in folders if folder.exists())]
    accounts = [entry.pw_name for entry in pwd.getpwall() if entry.pw_name == ACCOUNT]
    images = pruning.remove_all(check=True)
    if not check:
        attempt("systemctl", "stop", "gfxfleet-job-*.service")
        for unit in services:
            transaction.erase(unit)
        pruning.remove_all(check=False)
        for path in found:
            remove(path)
        for account in accounts:
            run("userdel", account)
        for folder in (paths.MODELS, paths.STATE):
            with suppress(OSError):  # It stays when it holds models.
                folder.rmdir()
    return [*services, *images, *map(str, found), *accounts]
