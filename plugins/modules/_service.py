#!/usr/bin/python
"""Survey, switch, prove or roll back services."""

from __future__ import annotations

DOCUMENTATION = """
module: _service
short_description: Survey, switch, prove or roll back services
description: The host's side of the role that all services share.
author: gfxfleet.rocm contributors (@gfxfleet)
extends_documentation_fragment: gfxfleet.rocm._sealed
"""

EXAMPLES = ""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._driver import SEALED, answer_step
from ..module_utils._service.steps import STEPS


def main() -> None:
    answer_step(AnsibleModule(argument_spec=SEALED, supports_check_mode=True), STEPS)


if __name__ == "__main__":
    main()
