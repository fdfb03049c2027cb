"""Environment variables, each with the place that sets it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._gpu.tree import Tree

_SYSTEM_FILES = (
    *("etc/environment", "etc/environment.d/*.conf", "etc/profile"),
    *("etc/profile.d/*.sh", "etc/bash.bashrc", "etc/bashrc"),
)
_HOME_FILES = (".config/environment.d/*.conf", ".profile", ".bash_profile", ".bashrc", ".zshenv", ".zshrc")
_ASSIGNMENT = re.compile(r"^[ \t]*(?:export[ \t]+)?([A-Za-z_]\w*)=(.*)", re.MULTILINE)


class Setting(NamedTuple):
    name: str
    value: str
    #: A file's path, or words such as "the container speech".
    place: str

    def __str__(self) -> str:
        return f"{self.name}={self.value:.200} in {self.place}"

    @property
    def is_literal(self) -> bool:
        """False where only a shell could tell the value."""
        return not re.search(r"[$`]", self.value)

    def removal(self) -> str:
        """A sentence that takes the variable out, and leaves any other on the same line."""
        if not self.place.startswith("/"):
            return f"Take `{self.name}` out of {self.place}."
        then = "Restart what reads that file, or log in again."
        if not self.place.endswith((".service", ".conf")) or "/environment.d/" in self.place:
            script = rf"/^\s*(export\s+)?{self.name}=/d"
            return f"Run `sudo sed -i -E {shlex.quote(script)} {shlex.quote(self.place)}`. {then}"
        script = rf'/^\s*Environment=/{{s/"{self.name}=[^"]*"|\b{self.name}=\S*//;/^\s*Environment=\s*$/d}}'
        command = f"sudo sed -i -E {shlex.quote(script)} {shlex.quote(self.place)} && sudo systemctl daemon-reload"
        return f"Run `{command}`, and restart the service."


Environment = dict[str, Setting]


def words(text: str, comments: bool = False) -> list[str]:
    try:
        return shlex.split(text[:4096], comments=comments)
    except ValueError:
        return text.split()


def from_pairs(pairs: Iterable[str], place: str) -> Environment:
    parted = (pair.partition("=") for pair in pairs)
    return {name: Setting(name, value, place) for name, sign, value in parted if sign}


def from_file(tree: Tree, path: str) -> Environment:
    return {setting.name: setting for setting in _assignments(tree.text(path) or "", path)}


def of_login(tree: Tree, home: str = "") -> Environment:
    """What a login gets from the system's files and, given a home, from the account's own."""
    paths = [path for pattern in _SYSTEM_FILES for path in tree.glob("/", pattern)]
    paths += [path for pattern in _HOME_FILES if home for path in tree.glob(home, pattern)]
    return {name: setting for path in paths for name, setting in from_file(tree, path).items()}


def _assignments(text: str, path: str) -> Iterator[Setting]:
    for name, rest in _ASSIGNMENT.findall(text):
        value, *more = words(f"={rest.strip()}", comments=True)
        # `NAME=value command` sets the variable for that command alone.
        if not more or value.endswith(";") or "=" in more[0] or "$" in value:
            yield Setting(name, value[1:].rstrip(";"), path)
