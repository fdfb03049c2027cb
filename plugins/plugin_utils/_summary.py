"""The lines that a run ends with."""

from __future__ import annotations

from ..module_utils._values import Json


def intention(service: Json) -> str:
    steps = [
        f"fetch {service['model']}" if service["fetch"] else "",
        service["action"],
        "change the firewall" if service["firewall_due"] else "",
    ]
    why = f" ({', '.join(service['why'])})" if service["why"] else ""
    return f"{service['unit']}: would {', then '.join(filter(None, steps))}{why}"
