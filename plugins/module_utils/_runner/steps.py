"""The steps of the module `_host`."""

from __future__ import annotations

import base64
from collections.abc import Callable

from .._values import Json
from . import inbox, jobs
from .install import install


def _install(request: Json) -> Json:
    install(request["version"], base64.b64decode(request["content"]))
    return {}


def _close(request: Json) -> Json:
    inbox.close(request["folder"])
    return {}


STEPS: dict[str, Callable[[Json], Json]] = {
    "install": _install,
    "wait": lambda request: jobs.wait(request["job"], request["seconds"]),
    "open": lambda request: {"folder": str(inbox.open_for(request["uid"], request["bytes"], request["what"]))},
    "close": _close,
}
