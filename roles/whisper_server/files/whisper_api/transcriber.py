"""The loaded model, and the turns that requests take on it."""

from __future__ import annotations

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim

from .audio import RATE, Samples
from .errors import ApiError
from .formats import Task, Transcript

# As in OpenAI's API, a temperature of 0 rises by itself where the text comes out repetitive or unlikely.
_RISING = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)

log = logging.getLogger(__name__)


class StartError(Exception):
    """The service cannot start, for a reason that needs no traceback."""


@dataclass(frozen=True)
class Job:
    task: Task
    samples: Samples
    language: str | None
    prompt: str | None
    temperature: float
    timed_words: bool


class Transcriber:
    """One copy of the model on each visible GPU, or one on the CPU. Each copy works on one request at a time."""

    def __init__(self, folder: Path, device: str, compute_type: str) -> None:
        # Without these, faster-whisper would take the path for a name and go to the network.
        for name in ("model.bin", "tokenizer.json"):
            if not (folder / name).is_file():
                raise StartError(f"{folder} has no {name}, so it is not a Whisper model converted for CTranslate2.")
        # CTranslate2 calls every GPU "cuda", AMD's too.
        backend = "cuda" if device == "gpu" else "cpu"
        self.copies: int = max(ctranslate2.get_cuda_device_count(), 1) if device == "gpu" else 1
        try:
            self._model = WhisperModel(
                str(folder), device=backend, device_index=list(range(self.copies)), compute_type=compute_type
            )
            self._encode_silence()
        except (RuntimeError, ValueError) as error:
            raise StartError(f"The model does not run on the {device.upper()}: {error}") from error
        self.device = "gpu" if self._model.model.device == "cuda" else "cpu"
        self.compute_type: str = self._model.model.compute_type
        self.broken = False
        self.running = 0
        self._turns = asyncio.Semaphore(self.copies)

    def language_code(self, language: str | None) -> str | None:
        """Whisper's code for a tag such as `fr` or `pt-BR`, or None to detect the language."""
        code = re.split("[-_]", (language or "").strip().lower())[0]
        if code in ("", "auto"):
            return None
        if code not in self._model.supported_languages:
            known = ", ".join(self._model.supported_languages)
            message = f"This model does not know the language {code[:20]!r}. Use one of: {known}."
            raise ApiError(400, "invalid_value", message, "language")
        return code

    async def run(self, job: Job, abandoned: Callable[[], Awaitable[bool]]) -> Transcript:
        async with self._turns:
            self.running += 1
            try:
                return await self._transcribe(job, abandoned)
            except RuntimeError:
                await asyncio.to_thread(self._check_device)
                raise
            finally:
                self.running -= 1

    async def _transcribe(self, job: Job, abandoned: Callable[[], Awaitable[bool]]) -> Transcript:
        gone = ApiError(499, "client_closed_request", "The client left before the transcript was ready.")
        if await abandoned():
            raise gone
        pending, info = await asyncio.to_thread(
            self._model.transcribe,
            np.divide(job.samples, 32768, dtype=np.float32),
            task=job.task,
            language=job.language,
            initial_prompt=job.prompt,
            temperature=job.temperature or _RISING,
            word_timestamps=job.timed_words,
        )
        segments = []
        while (segment := await asyncio.to_thread(next, pending, None)) is not None:
            segments.append(segment)
            if await abandoned():
                raise gone
        return Transcript(job.task, info.language, info.duration, segments, job.timed_words)

    def _check_device(self) -> None:
        """Tell a request that ran out of memory from a GPU fault, which lasts as long as the process does."""
        try:
            self._encode_silence()
        except RuntimeError:
            log.exception("The model no longer runs")
            self.broken = True

    def _encode_silence(self) -> None:
        self._model.encode(pad_or_trim(self._model.feature_extractor(np.zeros(RATE, dtype=np.float32))))
