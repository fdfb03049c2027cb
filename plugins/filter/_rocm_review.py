from __future__ import annotations

DOCUMENTATION = """
name: _rocm_review
short_description: Private to the role rocm
description: Compares the host with the plan, and gives the role's result and what is left to do.
"""

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils._errors import FleetError
from ..module_utils._rocm.review import Review, review
from ..module_utils._rocm.situation import Situation


def rocm_review(host: Any, amdgpu: Any, rocm: Any, variables: Any, plan: Any, acting: bool, local: bool) -> Review:
    try:
        return review(Situation.of(host, amdgpu, rocm, variables), plan, acting, local)
    except FleetError as error:
        raise AnsibleFilterError(str(error)) from None


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"_rocm_review": rocm_review}
