"""Asking a running service for a right answer from the intended device."""

from __future__ import annotations

import secrets
import time
from dataclasses import replace

from .._errors import FleetError
from .._values import Json
from . import records
from .client import Client
from .registry import ENGINES


def client_of(unit: str, instance: Json) -> Client:
    return Client(instance["host"], instance["port"], next(iter(records.keys(unit) or ()), ""))


def prove(deployment: Json) -> Json:
    instance = deployment["instance"]
    engine, client = ENGINES[instance["engine"]], client_of(deployment["unit"], instance)
    try:
        proof = engine.prove(deployment, client)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise FleetError(f"Its answer does not have the expected form ({error!r}).") from error
    for wrong in (secrets.token_hex(16), "") if client.key else ():
        if (status := replace(client, key=wrong).send(*engine.guarded)[0]) not in (401, 403):
            raise FleetError(f"It answered HTTP {status} to a request with {'a wrong' if wrong else 'no'} key.")
    return {**proof, "time": int(time.time())}


def check_speed(proof: Json, before: Json | None, ratio: float) -> None:
    if before and before["speed_unit"] == proof["speed_unit"] and proof["speed"] < ratio * before["speed"]:
        raise FleetError(
            f"It is too slow: {proof['speed']:g} {proof['speed_unit']} against {before['speed']:g} before, and "
            f"gfxfleet_min_speed_ratio is {ratio:g}."
        )
