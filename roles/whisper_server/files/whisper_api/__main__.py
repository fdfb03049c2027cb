"""Load the model, then listen. The port stays closed until the model has run once on its device."""

from __future__ import annotations

import argparse
import logging
import signal
import sys
from pathlib import Path

import uvicorn

from .app import Settings, create_app
from .errors import ApiError
from .transcriber import StartError, Transcriber


def parse_arguments() -> argparse.Namespace:
    """Nothing has a default here, because the role has them all."""
    parser = argparse.ArgumentParser(prog="whisper_api", description=__doc__)
    parser.add_argument("--model", type=Path, required=True, help="folder of a model converted for CTranslate2")
    parser.add_argument("--name", required=True, help="the model's name in the API")
    parser.add_argument("--device", choices=["gpu", "cpu"], required=True)
    parser.add_argument("--compute-type", required=True)
    parser.add_argument("--host", required=True)
    for number in ("--port", "--max-upload-mb", "--max-audio-seconds", "--queue-size"):
        parser.add_argument(number, type=int, required=True)
    parser.add_argument("--language", help="for requests that name none; detected when left out")
    parser.add_argument("--api-key-file", type=Path, help="one key a line; no key is asked for when left out")
    return parser.parse_args()


def read_keys(path: Path | None) -> list[str]:
    if path is None:
        return []
    keys = [key for line in path.read_text(encoding="utf-8").splitlines() if (key := line.strip())]
    if not keys:
        raise StartError(f"{path} holds no API key, and the service would be open to everyone.")
    return keys


def main() -> int | str:
    arguments = parse_arguments()
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s: %(message)s")
    try:
        keys = read_keys(arguments.api_key_file)
        transcriber = Transcriber(arguments.model, arguments.device, arguments.compute_type)
        language = transcriber.language_code(arguments.language)
    except (StartError, OSError) as error:
        return str(error)
    except ApiError as error:
        return error.detail
    print(f"Loaded {arguments.name} on the {transcriber.device.upper()} as {transcriber.compute_type}", flush=True)

    def stop(*_: object) -> None:
        server.should_exit = True

    settings = Settings(
        arguments.name, language, arguments.max_upload_mb, arguments.max_audio_seconds, arguments.queue_size, keys
    )
    app = create_app(settings, transcriber, stop)
    server = uvicorn.Server(uvicorn.Config(app, host=arguments.host, port=arguments.port, server_header=False))
    # uvicorn finishes the requests in flight and then raises the signal again, which must not look like a crash.
    signal.signal(signal.SIGTERM, stop)
    server.run()
    return 1 if transcriber.broken else 0


if __name__ == "__main__":
    sys.exit(main())
