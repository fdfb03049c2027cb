"""What is settled before an upload is read: the key, the size, and a place in the queue."""

from __future__ import annotations

import asyncio
import hmac
from collections.abc import Sequence

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .errors import ApiError

MIB = 1 << 20
# Room for the form's other fields, so that a file of exactly the limit passes.
_FORM_BYTES = 64 << 10
_STALL_SECONDS = 60


def too_large(max_upload_mb: int) -> ApiError:
    return ApiError(413, "file_too_large", f"The upload is over this server's limit of {max_upload_mb} MiB.", "file")


class Queue:
    """Counts the requests that are uploading, waiting or running, which bounds the memory and disk they take."""

    def __init__(self, places: int) -> None:
        self.places = places
        self.taken = 0


class Gate:
    def __init__(self, app: ASGIApp, keys: Sequence[str], max_upload_mb: int, queue: Queue) -> None:
        self._app = app
        self._keys = [key.encode() for key in keys]
        self._max_upload_mb = max_upload_mb
        self._max_body = max_upload_mb * MIB + _FORM_BYTES
        self._queue = queue

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] == "/health":
            await self._app(scope, receive, send)
        elif refusal := self._refusal(scope):
            await refusal.response()(scope, receive, send)
        elif scope["method"] != "POST":
            await self._app(scope, receive, send)
        else:
            self._queue.taken += 1
            try:
                await self._app(scope, self._bounded(receive), send)
            finally:
                self._queue.taken -= 1

    def _refusal(self, scope: Scope) -> ApiError | None:
        headers = Headers(scope=scope)
        if self._keys and not self._knows(headers.get("authorization", "")):
            message = "The API key is missing or wrong. Send it as `Authorization: Bearer KEY`."
            return ApiError(401, "invalid_api_key", message, headers={"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", "0")) > self._max_body:
            return too_large(self._max_upload_mb)
        if scope["method"] == "POST" and self._queue.taken >= self._queue.places:
            message = f"The server is busy with {self._queue.taken} requests, which is its limit. Try again shortly."
            return ApiError(503, "queue_full", message, headers={"Retry-After": "2"})
        return None

    def _knows(self, authorization: str) -> bool:
        scheme, _, token = authorization.partition(" ")
        offered = token.strip().encode("latin-1")
        return scheme.lower() == "bearer" and any(hmac.compare_digest(offered, key) for key in self._keys)

    def _bounded(self, receive: Receive) -> Receive:
        """A chunked upload states no length, and a stalled one would keep its place for ever."""
        size, uploading = 0, True

        async def bounded() -> Message:
            nonlocal size, uploading
            if not uploading:
                return await receive()
            try:
                message = await asyncio.wait_for(receive(), _STALL_SECONDS)
            except asyncio.TimeoutError:
                raise ApiError(408, "upload_stalled", f"The upload stalled for {_STALL_SECONDS} seconds.") from None
            size += len(message.get("body", b""))
            uploading = message.get("more_body", False)
            if size > self._max_body:
                raise too_large(self._max_upload_mb)
            return message

        return bounded
