"""The `main` that the private modules share."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Callable, Mapping
from typing import Any

from ._errors import FleetError, message_of
from ._values import Json

#: An action's module takes one sealed request. Ansible hides it whole from logs and results, whereas a secret passed
#: by itself would also be starred out of every path and message that happens to contain it.
SEALED = {"request": {"type": "str", "required": True, "no_log": True}}


def seal(request: Json) -> str:
    return base64.b64encode(json.dumps(request).encode()).decode()


def answer(module: Any, work: Callable[[], Json]) -> None:
    try:
        result = work()
    except (FleetError, OSError) as error:
        module.fail_json(msg=message_of(error), refused=True)
    module.exit_json(**result)


def answer_step(module: Any, steps: Mapping[str, Callable[[Json], Json]]) -> None:
    request = json.loads(base64.b64decode(module.params["request"]))
    os.environ.update(request.get("network") or {})
    answer(module, lambda: steps[request["step"]](request))
