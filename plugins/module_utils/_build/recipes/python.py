"""One version of Python: the distribution's if it has that, or else a relocatable archive's."""

from __future__ import annotations

from ... import _pythons
from ..._errors import FleetError
from ..._values import Json
from ..recipe import Recipe
from ..workshop import Workshop


def make(work: Workshop) -> None:
    python = work.order["settings"]["python"]
    program = work.out / f"bin/python{python}"
    if _pythons.is_packaged(python):
        program.parent.mkdir()
        program.symlink_to(f"/usr/bin/python{python}")
        return
    work.source(into=work.out)
    if not program.exists():
        raise FleetError(f"{work.order['sources']['source']['variable']} is an archive with no bin/{program.name}.")
    work.run(program, "-IBc", "import ensurepip, ssl, venv")


def packages(order: Json, manager: str) -> list[str]:
    python = order["settings"]["python"]
    return [f"python{python}"] if _pythons.is_packaged(python) else []


RECIPE = Recipe(name="python", revision=1, make=make, run_packages=packages)
