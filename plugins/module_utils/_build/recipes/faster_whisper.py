"""The environment of the faster_whisper engine: locked packages, the application and our CTranslate2."""

from __future__ import annotations

from .. import venv
from ..recipe import Recipe
from ..workshop import Workshop


def make(work: Workshop) -> None:
    site = venv.create(work)
    venv.install(work, work.source("packages").iterdir(), site)
    work.source("application", into=site / "whisper_api")
    venv.finish(work, "whisper_api.app")


RECIPE = Recipe(
    name="faster_whisper",
    revision=1,
    make=make,
    build_packages=lambda order, manager: venv.packages(order, manager, "venv"),
    run_packages=venv.packages,
    linked=("lib/python*/site-packages/ctranslate2/_ext*.so",),
    host_inputs=venv.host_inputs,
    disk_bytes=2 << 30,
)
