"""Decode the beginning of a zstd frame with what the host has: Python 3.14's module, libzstd or the zstd program."""

from __future__ import annotations

import ctypes
import importlib
import subprocess

from ._errors import FleetError


def head(frame: bytes, size: int) -> bytes:
    """Up to `size` bytes of a frame that may be cut short. Raises ValueError when it is not zstd."""
    for decode in (_with_python, _with_library, _with_program):
        try:
            return decode(frame, size)
        except (ImportError, OSError):
            continue
    raise FleetError(
        "The GPU code is compressed with zstd, and this host cannot decode that. Install the package zstd."
    )


def _with_python(frame: bytes, size: int) -> bytes:
    zstd = importlib.import_module("compression.zstd")
    try:
        return bytes(zstd.ZstdDecompressor().decompress(frame, size))
    except zstd.ZstdError as error:
        raise ValueError(f"zstd cannot decode it: {error}") from error


class _Buffer(ctypes.Structure):
    """ZSTD_inBuffer and ZSTD_outBuffer, which have one shape."""

    _fields_ = (("data", ctypes.c_char_p), ("size", ctypes.c_size_t), ("position", ctypes.c_size_t))


def _with_library(frame: bytes, size: int) -> bytes:
    library = ctypes.CDLL("libzstd.so.1")
    library.ZSTD_createDStream.restype = ctypes.c_void_p
    library.ZSTD_decompressStream.restype = ctypes.c_size_t
    plain = ctypes.create_string_buffer(size)
    source, sink = _Buffer(frame, len(frame), 0), _Buffer(ctypes.cast(plain, ctypes.c_char_p), size, 0)
    stream = ctypes.c_void_p(library.ZSTD_createDStream())
    try:
        # One call goes on until the frame or the input ends, or the output is full.
        status = library.ZSTD_decompressStream(stream, ctypes.byref(sink), ctypes.byref(source))
    finally:
        library.ZSTD_freeDStream(stream)
    if library.ZSTD_isError(ctypes.c_size_t(status)):
        raise ValueError("libzstd cannot decode it")
    return plain.raw[: sink.position]


def _with_program(frame: bytes, size: int) -> bytes:
    # Its exit status says nothing: it also fails on a frame that is only cut short.
    plain = subprocess.run(["zstd", "--decompress", "--stdout"], input=frame, capture_output=True, check=False).stdout
    if not plain:
        raise ValueError("zstd cannot decode it")
    return plain[:size]
