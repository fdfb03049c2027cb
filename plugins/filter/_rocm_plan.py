from __future__ import annotations

DOCUMENTATION = """
name: _rocm_plan
short_description: Private to the role rocm
description: Chooses a ROCm for the host, and lists the steps that lead to it.
"""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from ..module_utils._errors import FleetError
from ..module_utils._rocm.plan import decide
from ..module_utils._rocm.situation import Situation


def rocm_plan(host: Any, amdgpu: Any, rocm: Any, variables: Any, goal: str) -> dict[str, Any]:
    try:
        situation = Situation.of(host, amdgpu, rocm, variables)
        plan = decide(situation, goal)
    except FleetError as error:
        # Raised from here, it would reach the operator under four layers of Ansible's own messages.
        return {"refusal": str(error)}
    needs = {"changes": plan.changes, "changes_packages": plan.packages.needed}
    return {**asdict(plan), **needs, "lock_timeout": situation.settings.lock_timeout}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"_rocm_plan": rocm_plan}
