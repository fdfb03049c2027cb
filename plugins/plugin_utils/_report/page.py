"""The fleet as one HTML file that needs nothing else."""

from __future__ import annotations

import base64
import hashlib
from collections import Counter
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from . import text
from .fleet import STATUSES, Json

_HERE = Path(__file__).parent
_COMMONEST = 6


def render(document: Json) -> str:
    hosts = document["hosts"]
    style, script = ((_HERE / name).read_text("utf-8") for name in ("page.css", "page.js"))
    # Not Ansible's templating, which cannot escape by default: here nothing from a host is markup unless it is made so.
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja.filters.update(code=_code, gib=_gib, gpu_groups=text.gpu_groups, by_reason=text.by_reason, memory=_memory)
    causes = Counter(
        (finding["id"], finding["title"])
        for host in hosts
        for finding in host["findings"]
        if finding["severity"] != "info"
    )
    return jinja.from_string((_HERE / "page.html.j2").read_text("utf-8")).render(
        document,
        statuses={status: sum(host["status"] == status for host in hosts) for status in STATUSES},
        causes=causes.most_common(_COMMONEST),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_source(style)}; script-src {_source(script)}",
    )


def _source(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


def _code(sentence: str) -> Markup:
    parts = enumerate(sentence.split("`"))
    return Markup().join(Markup("<code>{}</code>").format(part) if index % 2 else part for index, part in parts)


def _gib(size: int | None) -> str:
    return "?" if size is None else f"{size / (1 << 30):,.1f}".removesuffix(".0")


def _memory(gpus: list[Json]) -> tuple[int | None, int]:
    """The bytes in use, None where a GPU does not tell, and the total."""
    known = [gpu for gpu in gpus if gpu["memory_bytes"]]
    used = [gpu["memory_used_bytes"] for gpu in known]
    return None if None in used else sum(used), sum(gpu["memory_bytes"] for gpu in known)
