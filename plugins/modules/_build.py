#!/usr/bin/python
"""Find, compile, pack or unpack a build."""

from __future__ import annotations

DOCUMENTATION = """
module: _build
short_description: Find, compile, pack or unpack a build
description: The host's side of the role that makes and distributes builds.
author: gfxfleet.rocm contributors (@gfxfleet)
extends_documentation_fragment: gfxfleet.rocm._sealed
"""

EXAMPLES = ""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._build.steps import STEPS
from ..module_utils._driver import SEALED, answer_step


def main() -> None:
    answer_step(AnsibleModule(argument_spec=SEALED, supports_check_mode=True), STEPS)


if __name__ == "__main__":
    main()
