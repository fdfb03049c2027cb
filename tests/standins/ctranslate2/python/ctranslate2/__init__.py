"""Enough for faster-whisper to be imported, and to ask the real HIP runtime for a device."""

from types import SimpleNamespace

from ._ext import cpu_has_int8, get_cuda_device_count, use_gpu

__all__ = ["StorageView", "get_cuda_device_count", "get_supported_compute_types", "models"]
__version__ = "4.8.1"


class StorageView:
    pass


class Whisper:
    def __init__(self, path, device, **options):
        if device == "cuda":
            use_gpu()
        raise RuntimeError("The stand-in for CTranslate2 runs no model")


models = SimpleNamespace(Whisper=Whisper, WhisperGenerationResult=object)


def get_supported_compute_types(device):
    return {"float32", "int8", "int8_float32"} if cpu_has_int8() else {"float32"}
