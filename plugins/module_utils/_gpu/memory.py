"""How much memory a model can use on a GPU."""

from __future__ import annotations

from typing import NamedTuple

from .model import Gpu


class Memory(NamedTuple):
    #: "VRAM" or "GTT".
    pool: str
    total_bytes: int | None
    used_bytes: int | None


def model_memory(gpu: Gpu) -> Memory:
    """VRAM on a card. On an APU the driver uses the larger of the firmware's carve-out and GTT, never their sum."""
    vram, gtt = gpu.get("vram_bytes"), gpu.get("gtt_bytes")
    if gpu.get("integrated") and (vram is None or gtt is None or gtt > vram):
        return Memory("GTT", gtt, gpu.get("gtt_used_bytes"))
    return Memory("VRAM", vram, gpu.get("vram_used_bytes"))
