"""Decode an upload to what Whisper hears: one channel at 16 kHz.

faster-whisper has a decoder too, but it accepts playlists and sets no bound on how far a small file may expand.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, groupby
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from .errors import ApiError

RATE = 16_000
Samples = NDArray[np.int16]

# Only containers that hold their own audio: a playlist would make FFmpeg open other files and addresses.
_CONTAINERS = "aac,aiff,amr,asf,au,avi,caf,flac,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav"
_ADVICE = "Send wav, mp3, ogg, flac, m4a or webm."


def decode(file: BinaryIO, max_seconds: int) -> Samples:
    if not file.read(1):
        raise ApiError(400, "invalid_audio", f"The file is empty. {_ADVICE}", "file")
    file.seek(0)
    pieces, count = [], 0
    try:
        with av.open(file, "r", container_options={"format_whitelist": _CONTAINERS}, metadata_errors="ignore") as media:
            for piece in _resampled(_frames(media)):
                pieces.append(piece)
                count += len(piece)
                if count > max_seconds * RATE:
                    message = f"The audio is longer than this server's limit of {max_seconds} seconds."
                    raise ApiError(413, "audio_too_long", message, "file")
    except (av.FFmpegError, OSError, ValueError) as error:
        raise ApiError(400, "invalid_audio", f"The file cannot be decoded as audio. {_ADVICE}", "file") from error
    if not count:
        raise ApiError(400, "invalid_audio", f"The file holds no audio. {_ADVICE}", "file")
    return np.concatenate(pieces)


def _frames(media: InputContainer) -> Iterator[av.AudioFrame]:
    for stream in media.streams.audio[:1]:
        for packet in media.demux(stream):
            # Players skip a damaged packet too, such as the last one of a recording that was cut off.
            with suppress(av.InvalidDataError):
                yield from packet.decode()


def _resampled(frames: Iterator[av.AudioFrame]) -> Iterator[Samples]:
    # Joined recordings change their rate midway, and a resampler takes only one.
    for _, run in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.sample_rate)):
        resampler = av.AudioResampler("s16", "mono", RATE)
        for frame in chain(run, [None]):
            for converted in resampler.resample(frame):
                yield np.array(converted.to_ndarray()[0], dtype=np.int16)
