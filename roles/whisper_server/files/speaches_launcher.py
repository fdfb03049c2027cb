"""Start speaches with one model that is already on disk, and listen only once that model has loaded.

speaches reads its settings from the environment and two files from its working directory, and finds models only in
a Hugging Face cache. All of that is laid out here, in a temporary folder, at each start.
"""

from __future__ import annotations

import argparse
import asyncio
import hmac
import json
import os
import signal
import sys
import tempfile
from collections.abc import Awaitable, Callable, MutableMapping, Sequence
from pathlib import Path
from typing import Any

import httpx
import uvicorn

Scope = MutableMapping[str, Any]
App = Callable[[Scope, Any, Any], Awaitable[None]]

CARD = "---\nlibrary_name: ctranslate2\npipeline_tag: automatic-speech-recognition\n---\n"
REVISION = "0" * 40


def lay_out(folder: Path, model: Path, name: str, alias: str) -> None:
    """Links, so that an API call that deletes the model deletes nothing that lasts."""
    repository = folder / "hub" / f"models--{name.replace('/', '--')}"
    snapshot = repository / "snapshots" / REVISION
    snapshot.mkdir(parents=True)
    (snapshot / "README.md").write_text(CARD)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(REVISION)
    # Upstream's aliases lead to models that are not here.
    (folder / "model_aliases.json").write_text(json.dumps({"whisper-1": name, alias: name}))
    for source, target in ((model, snapshot), (Path(sys.prefix, "speaches"), folder)):
        for entry in source.iterdir():
            if not entry.name.startswith(".") and not (target / entry.name).exists():
                (target / entry.name).symlink_to(entry)


def with_keys(app: App, keys: Sequence[str], inner: str) -> App:
    """speaches has one key. Any of the instance's keys stands for it, so that old and new can overlap."""

    def exchange(header: bytes) -> bytes:
        scheme, _, token = header.partition(b" ")
        known = scheme.lower() == b"bearer" and any(hmac.compare_digest(token, key.encode()) for key in keys)
        return f"Bearer {inner}".encode() if known else header

    async def exchanging(scope: Scope, receive: Any, send: Any) -> None:
        if "headers" in scope:
            scope["headers"] = [
                (key, exchange(text) if key == b"authorization" else text) for key, text in scope["headers"]
            ]
        await app(scope, receive, send)

    return exchanging


async def load(app: App, name: str, key: str) -> None:
    """Its /health is 200 whatever happens, so an open port has to mean that the model is on its device."""
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), trust_env=False) as client:
        answer = await client.post(f"http://speaches/api/ps/{name}", headers={"Authorization": f"Bearer {key}"})
    if not answer.is_success:
        sys.exit(f"speaches did not load {name}: HTTP {answer.status_code} {answer.text}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="speaches_launcher", description=__doc__)
    parser.add_argument("--model", type=Path, required=True, help="folder of a model converted for CTranslate2")
    parser.add_argument("--name", required=True, help="the model's name in the API, as OWNER/NAME")
    parser.add_argument("--alias", required=True, help="another name for it, beside whisper-1")
    parser.add_argument("--host", required=True)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--api-key-file", type=Path, help="one key a line; no key is asked for when left out")
    arguments = parser.parse_args()
    lines = arguments.api_key_file.read_text(encoding="utf-8").splitlines() if arguments.api_key_file else []
    keys = [key for line in lines if (key := line.strip())]
    if arguments.api_key_file and not keys:
        sys.exit(f"{arguments.api_key_file} holds no API key, and the service would be open to everyone.")
    # uvicorn finishes the requests in flight and then raises the signal again, which must not look like a crash.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))

    with tempfile.TemporaryDirectory(prefix="speaches-") as folder:
        lay_out(Path(folder), arguments.model, arguments.name, arguments.alias)
        os.chdir(folder)
        os.environ.update(HF_HOME=folder, HF_HUB_CACHE=f"{folder}/hub")
        if keys:
            os.environ["API_KEY"] = keys[0]
        # Only now, because the Hugging Face library reads the environment when it is imported.
        from speaches.main import create_app

        app = create_app()
        asyncio.run(load(app, arguments.name, keys[0] if keys else "none"))
        uvicorn.run(with_keys(app, keys, keys[0]) if keys else app, host=arguments.host, port=arguments.port)


if __name__ == "__main__":
    main()
