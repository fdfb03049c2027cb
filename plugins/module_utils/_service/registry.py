"""Every engine and runtime, by name. The imports are spelt out because Ansible ships only what it sees imported."""

from __future__ import annotations

from .engines import llama, whisper
from .runtimes import container, native

ENGINES = {engine.name: engine for engine in (llama.ENGINE, whisper.FASTER_WHISPER, whisper.SPEACHES)}
RUNTIMES = {"native": native.RUNTIME, "podman": container.RUNTIME, "docker": container.RUNTIME}
