#!/usr/bin/python
"""Remove unused builds and downloads, or all that the collection made."""

from __future__ import annotations

DOCUMENTATION = """
module: _clean
short_description: Remove unused builds and downloads, or all that the collection made
description: Private to the collection's roles and playbooks.
author: gfxfleet.rocm contributors (@gfxfleet)
options:
  everything:
    description: Remove the services and every build too.
    type: bool
    default: false
  downloads:
    description: Also remove the downloads that nothing uses, or with O(everything) all models.
    type: bool
    default: false
  keep_builds:
    description: How many of each recipe's builds stay, beside those in use.
    type: int
    default: 3
  wanted_models:
    description: Models that stay although no deployment uses them yet.
    type: list
    elements: str
    default: []
"""

EXAMPLES = ""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._cleanup import prune, uninstall
from ..module_utils._driver import answer
from ..module_utils._values import Json, whole


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "everything": {"type": "bool", "default": False},
            "downloads": {"type": "bool", "default": False},
            "keep_builds": {"type": "int", "default": 3},
            "wanted_models": {"type": "list", "elements": "str", "default": []},
        },
        supports_check_mode=True,
    )

    def clean() -> Json:
        given = module.params
        if given["everything"]:
            removed = uninstall(given["downloads"], module.check_mode)
        else:
            keep = whole(given["keep_builds"], "gfxfleet_keep_builds", 1, 1000)
            removed = prune(keep, given["downloads"], given["wanted_models"], module.check_mode)
        return {"changed": bool(removed), "removed": removed}

    answer(module, clean)


if __name__ == "__main__":
    main()
