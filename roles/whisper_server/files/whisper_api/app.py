"""The routes."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Form, Request, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from . import audio, errors
from .errors import ApiError
from .formats import Format, Task, render
from .gate import MIB, Gate, Queue, too_large
from .metrics import CountRequests, Metrics
from .transcriber import Job, Transcriber


@dataclass(frozen=True)
class Settings:
    name: str
    language: str | None
    max_upload_mb: int
    max_audio_seconds: int
    queue_size: int
    keys: list[str] = field(repr=False)


class Upload(BaseModel):
    """The form of both audio routes. `model` is not read: there is one, and many clients always ask for whisper-1."""

    file: UploadFile
    language: str = ""
    prompt: str = ""
    response_format: Format = "json"
    temperature: float = Field(0, ge=0, le=1)
    granularities: list[Literal["segment", "word"]] = Field([], alias="timestamp_granularities[]")
    stream: bool = False


def create_app(settings: Settings, transcriber: Transcriber, stop: Callable[[], None]) -> FastAPI:
    """`stop` is called when the device has failed for good, so that systemd starts a new process."""
    queue = Queue(transcriber.copies + settings.queue_size)
    metrics = Metrics(settings.name, transcriber, queue)
    card = {"id": settings.name, "object": "model", "created": int(time.time()), "owned_by": "local"}

    app = FastAPI(openapi_url=None)
    app.add_middleware(Gate, keys=settings.keys, max_upload_mb=settings.max_upload_mb, queue=queue)
    app.add_middleware(CountRequests, metrics=metrics)
    for kind in (HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, errors.answer)

    async def serve(task: Task, upload: Upload, request: Request) -> Response:
        started = time.monotonic()
        _check(upload, settings)
        job = Job(
            task=task,
            language=transcriber.language_code(upload.language.strip() or settings.language),
            prompt=upload.prompt or None,
            temperature=upload.temperature,
            timed_words="word" in upload.granularities,
            # Before the wait for the model, so that a bad file is refused at once on a busy server too.
            samples=await asyncio.to_thread(audio.decode, upload.file.file, settings.max_audio_seconds),
        )
        try:
            transcript = await transcriber.run(job, request.is_disconnected)
        finally:
            if transcriber.broken:
                stop()
        metrics.audio.inc(transcript.duration)
        metrics.latency.observe(time.monotonic() - started)
        return render(transcript, upload.response_format)

    @app.post("/v1/audio/transcriptions")
    async def transcribe(upload: Annotated[Upload, Form()], request: Request) -> Response:
        return await serve("transcribe", upload, request)

    @app.post("/v1/audio/translations")
    async def translate(upload: Annotated[Upload, Form()], request: Request) -> Response:
        return await serve("translate", upload, request)

    @app.get("/v1/models")
    async def list_models() -> dict[str, Any]:
        return {"object": "list", "data": [card]}

    @app.get("/v1/models/{name:path}")
    async def show_model(name: str) -> dict[str, Any]:
        if name not in (settings.name, "whisper-1"):
            raise ApiError(404, "model_not_found", f"This server's one model is {settings.name}.", "model")
        return card

    @app.api_route("/health", methods=["GET", "HEAD"])
    async def health() -> Response:
        body = {"model": settings.name, "device": transcriber.device, "compute_type": transcriber.compute_type}
        if transcriber.broken:
            return JSONResponse({"status": "failed", **body}, 503)
        return JSONResponse({"status": "ok", **body})

    @app.get("/metrics")
    async def scrape() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return app


def _check(upload: Upload, settings: Settings) -> None:
    if (upload.file.size or 0) > settings.max_upload_mb * MIB:
        raise too_large(settings.max_upload_mb)
    if upload.stream:
        raise ApiError(400, "invalid_value", "This server does not stream transcripts. Leave `stream` out.", "stream")
    if "word" in upload.granularities and upload.response_format != "verbose_json":
        message = "Word timestamps need the response_format verbose_json."
        raise ApiError(400, "invalid_value", message, "timestamp_granularities[]")
