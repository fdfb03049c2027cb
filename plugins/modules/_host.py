#!/usr/bin/python
"""Install the runner, wait for a job or open an inbox."""

from __future__ import annotations

DOCUMENTATION = """
module: _host
short_description: Install the runner, wait for a job or open an inbox
description: What the private actions need on every host.
author: gfxfleet.rocm contributors (@gfxfleet)
extends_documentation_fragment: gfxfleet.rocm._sealed
"""

EXAMPLES = ""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._driver import SEALED, answer_step
from ..module_utils._runner.steps import STEPS


def main() -> None:
    answer_step(AnsibleModule(argument_spec=SEALED, supports_check_mode=True), STEPS)


if __name__ == "__main__":
    main()
