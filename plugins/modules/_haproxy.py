#!/usr/bin/python
"""Drain a server in HAProxy, or set it ready."""

from __future__ import annotations

DOCUMENTATION = """
module: _haproxy
short_description: Drain a server in HAProxy, or set it ready
description: Private to the collection's playbooks. It acts in every back end that has the server.
author: gfxfleet.rocm contributors (@gfxfleet)
options:
  socket:
    description: The runtime socket, as a path or as C(host:port).
    type: str
    required: true
  server:
    description: The server's name in HAProxy's configuration.
    type: str
    required: true
  state:
    description: V(drain) waits for the server's requests to end, and V(ready) for its health check to pass.
    type: str
    choices: [drain, ready]
    required: true
  seconds:
    description: The longest wait.
    type: int
    required: true
  ports:
    description: The ports on which the host serves.
    type: list
    elements: int
    default: []
"""

EXAMPLES = ""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._driver import answer
from ..module_utils._haproxy import drain, ready
from ..module_utils._values import Json


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "socket": {"type": "str", "required": True},
            "server": {"type": "str", "required": True},
            "state": {"type": "str", "required": True, "choices": ["drain", "ready"]},
            "seconds": {"type": "int", "required": True},
            "ports": {"type": "list", "elements": "int", "default": []},
        },
    )

    def change() -> Json:
        target = (module.params["socket"], module.params["server"], module.params["seconds"])
        result = drain(*target) if module.params["state"] == "drain" else ready(*target, module.params["ports"])
        for note in result.pop("notes"):
            module.warn(note)
        return result

    answer(module, change)


if __name__ == "__main__":
    main()
