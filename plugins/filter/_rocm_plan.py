from __future__ import annotations

DOCUMENTATION = """
name: _rocm_plan
short_description: Private to the role rocm
description: Chooses a ROCm for the host, and lists the steps that lead to it.
"""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils._errors import FleetError
from ..module_utils._rocm.plan import decide
from ..module_utils._rocm.settings import parse
from ..module_utils._rocm.situation import Situation


def rocm_plan(host: Any, amdgpu: Any, rocm: Any, variables: Any, goal: str) -> dict[str, Any]:
    try:
        settings = parse(variables)
        plan = decide(Situation(host, amdgpu, rocm, settings), goal)
    except FleetError as error:
        raise AnsibleFilterError(str(error)) from None
    needs = {"changes": plan.changes, "changes_packages": plan.packages.needed}
    return {**asdict(plan), **needs, "lock_timeout": settings.lock_timeout}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"_rocm_plan": rocm_plan}
