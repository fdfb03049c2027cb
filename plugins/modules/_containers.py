#!/usr/bin/python
"""Pull, read or build the image of a service."""

from __future__ import annotations

DOCUMENTATION = """
module: _containers
short_description: Pull, read or build the image of a service
description: The host's side of the container runtimes.
author: The gfxfleet.rocm contributors
extends_documentation_fragment: gfxfleet.rocm._sealed
"""

EXAMPLES = ""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._containers.steps import STEPS
from ..module_utils._driver import SEALED, answer_step


def main() -> None:
    answer_step(AnsibleModule(argument_spec=SEALED, supports_check_mode=True), STEPS)


if __name__ == "__main__":
    main()
