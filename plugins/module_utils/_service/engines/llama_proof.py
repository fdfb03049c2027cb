"""Questions with known answers for llama-server, and the evidence of where its weights are."""

from __future__ import annotations

import json
import math
import re
import time
from collections.abc import Sequence
from contextlib import suppress

from ... import _values as values
from ..._errors import FleetError
from ..._system import attempt
from ..._values import Json
from ..client import Client
from ..holders import holders

#: Some broken builds answer well until a prompt spans more than one batch.
LONG_PROMPT_TOKENS = 512
#: The text gives the answer, so that the proof tests the machine and not what a small model knows.
CAPITALS = {"Italy": "Rome", "Spain": "Madrid", "France": "Paris", "Japan": "Tokyo", "Peru": "Lima", "Norway": "Oslo"}
QUESTION, ANSWER = "What is the capital of France?", "Paris"
#: The second budget is for a model that reasons first, whatever it is told.
TOKEN_BUDGETS = (48, 2048)
SPEED_TOKENS = 32

QUERY, NEAR, FAR = "The cat sleeps on the sofa.", "A kitten is napping on the couch.", "Interest rates rose in March."


def parse(value: object, name: str) -> Json:
    given = values.mapping(value, name, ("prompt", "expect"))
    if given and not (given.get("prompt") and given.get("expect") not in (None, "")):
        raise FleetError(f"{name} needs both prompt and expect, the text that a right answer contains.")
    return {key: values.verbatim(text, f"{name}.{key}").strip() for key, text in given.items()}


def prove(deployment: Json, client: Client) -> Json:
    instance = deployment["instance"]
    answer = {"chat": _chat, "embedding": _embedding, "rerank": _rerank}[instance["kind"]](instance, client)
    return {**answer, **_placement(deployment, client)}


def _chat(instance: Json, client: Client) -> Json:
    expected = instance["proof"].get("expect", ANSWER)
    turns = [instance["proof"]["prompt"]] if instance["proof"] else [_long_text(client), "Noted.", QUESTION]
    request: Json = {
        "messages": [{"role": role, "content": text} for role, text in zip(("user", "assistant", "user"), turns)],
        "temperature": 0,
        "cache_prompt": False,
        "chat_template_kwargs": {"enable_thinking": False},
    }
    for budget in TOKEN_BUDGETS:
        reply = client.json("/v1/chat/completions", {**request, "max_tokens": budget})
        message = reply["choices"][0]["message"]
        said = " ".join(f"{message.get('content') or ''} {message.get('reasoning_content') or ''}".split())
        right = " ".join(expected.split()).casefold() in said.casefold()
        if right or reply["choices"][0]["finish_reason"] != "length":
            break
    if not right:
        raise FleetError(
            f"Its answer lacks {expected!r}: {said[:200]!r}. If the model is not meant for such a question, give the "
            "instance a proof of its own."
        )
    # The answer can be a single token, which is too short to time.
    timed = {"prompt": "Once upon a time", "n_predict": SPEED_TOKENS, "ignore_eos": True, "temperature": 0}
    speed = client.json("/completion", timed)["timings"]["predicted_per_second"]
    return {
        "answer": said[:200],
        "prompt_tokens": reply["usage"]["prompt_tokens"],
        "speed": round(speed, 1),
        "speed_unit": "tokens/s",
    }


def _long_text(client: Client) -> str:
    verse = "".join(f"The capital of {country} is {city}. " for country, city in CAPITALS.items())
    tokens = len(client.json("/tokenize", {"content": verse * 4})["tokens"]) / 4
    room = client.json("/props")["default_generation_settings"]["n_ctx"]
    if room < LONG_PROMPT_TOKENS + 200:
        raise FleetError(
            f"A request may have {room} tokens, and the proof needs about {LONG_PROMPT_TOKENS + 200}. "
            "Raise context_size, or give the instance a proof of its own."
        )
    return (verse * math.ceil((LONG_PROMPT_TOKENS + 8) / max(1, tokens))).strip()


def _embedding(instance: Json, client: Client) -> Json:
    reply, speed = _timed(client, "/v1/embeddings", {"input": [QUERY, NEAR, FAR]})
    query, near, far = (row["embedding"] for row in sorted(reply["data"], key=lambda row: row["index"]))
    return _ranked(_cosine(query, near), _cosine(query, far), speed)


def _rerank(instance: Json, client: Client) -> Json:
    reply, speed = _timed(client, "/v1/rerank", {"query": "Where does the cat sleep?", "documents": [FAR, QUERY]})
    scores = {row["index"]: row["relevance_score"] for row in reply["results"]}
    return _ranked(scores[1], scores[0], speed)


def _timed(client: Client, path: str, body: Json) -> tuple[Json, float]:
    """The best of three, since the first request pays for warming up."""
    seconds = []
    for _ in range(3):
        began = time.monotonic()
        reply = client.json(path, body)
        seconds.append(time.monotonic() - began)
    return reply, 1 / min(seconds)


def _cosine(one: Sequence[float], other: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(one, other)) / ((math.hypot(*one) * math.hypot(*other)) or math.nan)


def _ranked(related: float, unrelated: float, speed: float) -> Json:
    answer = f"a related text scores {related:.2f}, an unrelated one {unrelated:.2f}"
    if not related > unrelated:
        raise FleetError(f"Its scores are wrong: {answer}. Is the instance's kind right for this model?")
    return {"answer": answer, "speed": round(speed, 1), "speed_unit": "requests/s"}


def _placement(deployment: Json, client: Client) -> Json:
    """The strongest evidence that this revision and this kernel offer."""
    if deployment["instance"]["device"] == "cpu":
        return {"device": "CPU", "evidence": "device is cpu"}
    unit = deployment["unit"]
    for source, weights in (("the server reports", _reported(client)), ("its log shows", _logged(unit))):
        if weights:
            if not (on_gpu := {name: size for name, size in weights.items() if name.startswith("ROCm") and size}):
                raise FleetError(f"Its weights are on {', '.join(weights)}, and none are on the GPU.")
            evidence = f"{source} {values.size(sum(on_gpu.values()))} of weights there"
            return {"device": ", ".join(on_gpu), "evidence": evidence}
    if held := sum(holder.bytes for holder in holders() if holder.unit == unit):
        return {"device": "ROCm0", "evidence": f"the kernel counts {values.size(held)} of GPU memory for it"}
    return {"device": "ROCm0", "evidence": "it started with --device, which it refuses without that GPU"}


def _reported(client: Client) -> dict[str, int]:
    """Newer revisions replay their `loaded` event, and then keep the stream open."""
    with suppress(FleetError), client.open("/models/sse", seconds=3) as events:
        for line in events if events.status == 200 else ():
            if line.startswith(b"data:") and (memory := (json.loads(line[5:]).get("data") or {}).get("memory")):
                return {
                    device["name"] if device["kind"] == "device" else "CPU": device["model"]
                    for device in memory["devices"]
                }
    return {}


def _logged(unit: str) -> dict[str, int]:
    run = attempt("systemctl", "show", "--value", "--property=InvocationID", f"{unit}.service").stdout.strip()
    return buffers_in(attempt("journalctl", "-qocat", f"_SYSTEMD_INVOCATION_ID={run}").stdout if run else "")


def buffers_in(log: str) -> dict[str, int]:
    """ROCm_Host is pinned system memory, not a GPU."""
    found = re.findall(r"(\S+) model buffer size\s*=\s*([\d.]+) MiB", log)
    return {name if re.fullmatch(r"ROCm\d+", name) else "CPU": int(float(size) * 2**20) for name, size in found}
