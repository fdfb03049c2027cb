"""Warn of misspelt variables, which Ansible would ignore in silence."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..plugin_utils import _preload
from ..plugin_utils._variables import misspelt, prefixes, public_names

_preload.filters()  # Here, since every role begins with this action.


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        for name, nearest in misspelt(task_vars or {}, public_names(), prefixes()).items():
            # No host's name, so that Ansible shows it once for a whole fleet.
            Display().warning(f"gfxfleet.rocm has no variable {name}, and ignores it. The nearest name is {nearest}.")
        return {"changed": False}
