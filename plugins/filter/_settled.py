"""Private filter: whether an earlier survey already says all."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ..module_utils._values import Json

DOCUMENTATION = """
name: _settled
short_description: Private to the collection's roles
description: True when a role's services need no change and already run these programs, which saves a second survey.
"""


def settled(services: Sequence[Json], role: str, programs: Mapping[str, Json]) -> bool:
    def runs_its_program(service: Json) -> bool:
        program = programs.get(service["unit"]) or programs.get(service["engine"])
        return bool(program and service["runs"] and all(service["runs"].get(key) == program[key] for key in program))

    ours = [service for service in services if service["role"] == role]
    return all(not service["due"] and (service["state"] != "started" or runs_its_program(service)) for service in ours)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"_settled": settled}
