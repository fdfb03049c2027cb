"""Virtual environments as builds.

An order names its Python in `settings.python`: "auto", or one such as "3.12". One that the distribution may not have
comes from the build that the order uses as `python`.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from .. import _pythons
from .._errors import FleetError
from .._system import remove
from .._values import Json
from .workshop import Workshop

# A service cannot write byte code, and no file's date survives the way to another host. So what a start imports is
# compiled here, in the form that does not depend on dates.
_IMPORT_AND_COMPILE = """
import importlib, py_compile, sys
for name in sys.argv[1:]:
    importlib.import_module(name)
for path in {str(vars(module).get("__file__")) for module in list(sys.modules.values()) if hasattr(module, "__dict__")}:
    if path.startswith(sys.prefix) and path.endswith(".py"):
        py_compile.compile(path, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
"""


def host_inputs(settings: Json) -> Json:
    return {"python": _pythons.choose(settings["python"])}


def version(order: Json) -> str:
    return _pythons.choose(order["settings"]["python"])


def packages(order: Json, manager: str, *parts: str) -> list[str]:
    """The interpreter's packages, with `parts` of `venv` and `dev`."""
    if "python" in order["uses"] and not _pythons.is_packaged(version(order)):
        # The machinery's own Python downloads the wheels.
        return ["python3-venv"] if manager == "apt" and "venv" in parts else []
    name = f"python{version(order)}"
    endings = {"apt": {"venv": "-venv", "dev": "-dev"}, "dnf": {"dev": "-devel"}}[manager]
    return [name, *(name + endings[part] for part in parts if part in endings)]


def interpreter(work: Workshop) -> Path:
    prefix = work.used("python") if "python" in work.order["uses"] else Path("/usr")
    return (prefix / f"bin/python{version(work.order)}").resolve()


def tools(work: Workshop) -> Path:
    """The Python of a scratch environment that has pip. No result has pip, so nothing is added to one later."""
    if not (python := work.folder / "tools/bin/python").exists():
        work.run(interpreter(work), "-m", "venv", work.folder / "tools")
    return python


def create(work: Workshop) -> Path:
    """Make the result an empty environment, and return its site-packages."""
    work.run(interpreter(work), "-m", "venv", "--without-pip", work.out)
    return site_packages(work)


def site_packages(work: Workshop) -> Path:
    return work.out / f"lib/python{version(work.order)}/site-packages"


def install(work: Workshop, wheels: Iterable[Path], into: Path | None = None) -> None:
    """Exactly these files: no index is asked, and no dependency is followed."""
    pip = (tools(work), "-m", "pip", "--isolated", "install", "--no-index", "--no-deps", "--no-compile")
    work.run(*pip, *([f"--target={into}"] if into else []), *sorted(wheels))


def finish(work: Workshop, *modules: str) -> None:
    """Add the order's CTranslate2 last, and see that `modules` import."""
    site = site_packages(work)
    if found := sorted(site.glob("ctranslate2*")):
        raise FleetError(f"The locked packages brought their own {found[0].name}, which would hide the HIP build.")
    # Their first lines name the scratch folder. Programs start with `python -m`.
    for program in (work.out / "bin").iterdir():
        if not program.name.startswith("python"):
            remove(program)
    install(work, work.used("ctranslate2").glob("*.whl"), site)
    remove(site / "bin")
    work.run(work.out / "bin/python", "-IBc", _IMPORT_AND_COMPILE, *modules)
