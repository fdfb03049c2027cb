"""The systemd services that are meant to use a GPU, read from their files."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from .. import _paths
from .._gpu.tree import Tree
from . import settings

_FOLDERS = ("/etc/systemd/system", "/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system")
_PROGRAMS = re.compile(
    r"\b(ollama\s+serve|llama-(server|swap)|vllm|sglang|speaches|whisper[-_.]?(server|live)|faster[-_]whisper"
    r"|comfyui|koboldcpp|local-ai|lemonade-server)\b",
    re.IGNORECASE,
)
_VARIABLES = ("HSA_", "HIP_VISIBLE", "ROCR_VISIBLE")
_ON_CPU = re.compile(r"(device|-dev)[ =](cpu|none)\b|(-ngl|gpu[-_]layers)[ =]0\b", re.IGNORECASE)
_ENGINES = re.compile(r"\b(docker|podman)(-compose)?\s")


@dataclass
class Unit:
    name: str
    #: The values of each key, from the unit's file and its drop-ins.
    keys: dict[str, list[str]] = field(default_factory=dict)
    #: The file that last set each key.
    places: dict[str, str] = field(default_factory=dict)
    environment: settings.Environment = field(default_factory=dict)

    def last(self, key: str) -> str:
        return (self.keys.get(key) or [""])[-1]

    def all(self, key: str) -> list[str]:
        return [word for value in self.keys.get(key, []) for word in value.split()]

    def is_on(self, key: str) -> bool:
        return self.last(key).lower() in ("yes", "true", "on", "1")

    @property
    def program(self) -> str:
        return next(iter(settings.words(self.last("ExecStart"))), "").lstrip("@-:+!")

    @property
    def managed(self) -> bool:
        """Made by this collection, which chooses the unit's GPUs and variables each time that it starts."""
        return self.program == str(_paths.RUNNER)


def gpu_units(tree: Tree) -> list[Unit]:
    """A unit that a package ships counts once it is enabled or has a drop-in."""
    own = [
        path
        for pattern in ("*.service", "*.wants/*.service", "*.service.d")
        for path in tree.glob(_FOLDERS[0], pattern)
    ]
    names = sorted({path.rpartition("/")[2].removesuffix(".d") for path in own})
    return [unit for name in names if _wants_gpu(unit := _read(tree, name))]


def _wants_gpu(unit: Unit) -> bool:
    command = unit.last("ExecStart")
    variables = " ".join(f"{name}={setting.value}" for name, setting in unit.environment.items())
    if unit.managed:
        return "char-kfd" in unit.all("DeviceAllow")
    if not command or _ENGINES.search(command) or _ON_CPU.search(f"{command} {variables}"):
        return False
    return bool(_PROGRAMS.search(command)) or any(name.startswith(_VARIABLES) for name in unit.environment)


def _read(tree: Tree, name: str) -> Unit:
    unit = Unit(name)
    names = dict.fromkeys((name, re.sub(r"@.*\.", "@.", name)))
    main = [path for one in names for folder in _FOLDERS if tree.exists(path := f"{folder}/{one}")]
    if not main or tree.resolve(main[0]) == "/dev/null":
        return unit
    drop_ins = {
        path.rpartition("/")[2]: path
        for folder in reversed(_FOLDERS)
        for one in (*names, "service")
        for path in tree.glob(f"{folder}/{one}.d", "*.conf")
    }
    for path in (main[0], *(drop_ins[key] for key in sorted(drop_ins))):
        text = re.sub(r"\\\r?\n", " ", tree.text(path) or "")
        for key, value in re.findall(r"^[ \t]*(\w+)[ \t]*=(.*)", text, re.MULTILINE):
            _assign(unit, key, value.strip(), path)
    for path in unit.keys.get("EnvironmentFile", []):
        unit.environment.update(settings.from_file(tree, path.lstrip("-")))
    return unit


def _assign(unit: Unit, key: str, value: str, path: str) -> None:
    """An empty value takes back the earlier ones."""
    unit.keys[key] = [*unit.keys.get(key, []), value] if value else []
    unit.places[key] = path
    if key == "Environment":
        unit.environment = {**unit.environment, **settings.from_pairs(settings.words(value), path)} if value else {}
