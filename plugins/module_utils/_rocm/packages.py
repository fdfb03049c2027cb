"""Carries out a plan's request with the host's own package manager, one run at a time."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from .._errors import FleetError
from . import ostree, record, survey, transaction
from .transaction import Outcome, Request


def carry_out(request: Request, active: str | None, lock_timeout: int) -> Outcome:
    if os.geteuid() != 0:
        raise FleetError("Changing packages takes root. Run the role with become: true.")
    manager = survey.package_manager(lock_timeout)
    with record.editing() as noted:
        if request.undo:
            outcome = Outcome()
            if survey.is_ostree():
                outcome.removed = ostree.unlayer(noted, lock_timeout)
            elif manager:
                outcome = transaction.undo(manager, noted)
            noted.update(record.blank(), initramfs=noted["initramfs"])
            _remove_empty_folders()
            return outcome
        if survey.is_ostree():
            ostree.layer(request.install, noted, lock_timeout)
            return Outcome(installed=request.install)
        if not manager:
            raise FleetError("The host has neither dpkg nor rpm, so rocm_platform cannot be right.")
        # Otherwise a newer release would become the active one by its number alone.
        noted["prefix"] = noted["prefix"] or active
        return transaction.apply(manager, request, noted)


def _remove_empty_folders() -> None:
    """On a host without needrestart, they were made only for the role's file."""
    folder = Path(survey.NEEDRESTART).parent
    with suppress(OSError):
        folder.rmdir()
        folder.parent.rmdir()
