"""Imports the collection's filters once, in Ansible's main process.

Ansible forks a worker for each task of each host, and a worker that meets one of our filters imports them all. An
action plugin is loaded before the fork, so what it imports is inherited by every later worker.
"""

from __future__ import annotations

from importlib import import_module
from pathlib import Path


def filters() -> None:
    for path in sorted((Path(__file__).parents[1] / "filter").glob("*.py")):
        import_module(f"..filter.{path.stem}", __package__)
