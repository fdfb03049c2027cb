"""Podman and Docker, through the command line that they share."""

from __future__ import annotations

import json
import os
import pwd
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._errors import FleetError

ENGINES = ("podman", "docker")

# These would send the client to another machine, whose devices and files are not the ones that were planned for.
_REMOTE_VARIABLES = ("DOCKER_HOST", "DOCKER_CONTEXT", "CONTAINER_HOST", "CONTAINER_CONNECTION")
_QUICK = 300.0


@dataclass(frozen=True)
class Engine:
    """Root's engine on this host, or with `user` that user's rootless one."""

    name: str
    user: str | None = None

    def __str__(self) -> str:
        return f"rootless {self.name} of {self.user}" if self.user else self.name

    @property
    def socket(self) -> Path:
        return (runtime_folder(self.user) if self.user else Path("/run")) / "docker.sock"

    def command(self, *arguments: str) -> list[str]:
        program = shutil.which(self.name)
        if program is None:
            raise FleetError(f"{self.name} is not installed. List it in gpu_containers_engines to have it installed.")
        # Docker Desktop makes its virtual machine the current context, and that machine has no /dev/kfd.
        address = ["--host", f"unix://{self.socket}"] if self.name == "docker" else []
        return [program, *address, *arguments]

    def environment(self, extra: Mapping[str, str] | None = None) -> dict[str, str]:
        if self.user:
            inherited = {
                "PATH": os.environ.get("PATH", os.defpath),
                "HOME": account(self.user).pw_dir,
                "USER": self.user,
                "XDG_RUNTIME_DIR": str(runtime_folder(self.user)),
            }
        else:
            inherited = {name: value for name, value in os.environ.items() if name not in _REMOTE_VARIABLES}
        return {**inherited, **(extra or {})}

    def attempt(
        self,
        *arguments: str,
        stdin: bytes = b"",
        timeout: float | None = _QUICK,
        extra: Mapping[str, str] | None = None,
    ) -> subprocess.CompletedProcess[str]:
        identity: dict[str, Any] = {}
        if self.user:
            entry = account(self.user)
            groups = os.getgrouplist(self.user, entry.pw_gid)
            identity = {"user": entry.pw_uid, "group": entry.pw_gid, "extra_groups": groups}
        try:
            done = subprocess.run(
                self.command(*arguments),
                input=stdin,
                capture_output=True,
                cwd="/",
                env=self.environment(extra),
                timeout=timeout,
                **identity,
            )
        except subprocess.TimeoutExpired as error:
            raise FleetError(f"`{self.name} {arguments[0]}` gave no answer in {error.timeout:.0f} s.") from error
        stdout, stderr = (stream.decode(errors="replace").strip() for stream in (done.stdout, done.stderr))
        return subprocess.CompletedProcess(done.args, done.returncode, stdout, stderr)

    def run(self, *arguments: str, stdin: bytes = b"", timeout: float | None = _QUICK) -> str:
        done = self.attempt(*arguments, stdin=stdin, timeout=timeout)
        if done.returncode:
            whose = f" for {self.user}" if self.user else ""
            raise FleetError(f"`{self.name} {arguments[0]}` failed{whose}: {last_words(done)}")
        return done.stdout

    def no_host_proxy(self) -> list[str]:
        """Podman hands the host's proxy variables to every container, and `commit` would keep them."""
        return ["--http-proxy=false"] if self.name == "podman" else []

    def info(self) -> dict[str, Any]:
        return dict(json.loads(self.run("info", "--format", "{{json .}}")))

    @contextmanager
    def container(self, *arguments: str) -> Iterator[str]:
        """Create a container and give its id. It is removed afterwards, running or not."""
        identifier = self.run("create", *arguments).splitlines()[-1]
        try:
            yield identifier
        finally:
            self.remove(identifier)

    def remove(self, container: str) -> None:
        # Podman's --force still waits ten seconds for SIGTERM to work.
        self.attempt("kill", container)
        self.attempt("rm", "--force", "--volumes", container)


def installed() -> list[str]:
    """The engines on this host. The `docker` of the package podman-docker is a script that calls Podman."""
    found = {name: path for name in ENGINES if (path := shutil.which(name))}
    if "docker" in found and "podman" in found:
        with open(found["docker"], "rb") as stream:
            start = stream.read(4096)
        if os.path.samefile(found["docker"], found["podman"]) or (start.startswith(b"#!") and b"podman" in start):
            del found["docker"]
    return list(found)


def account(user: str) -> pwd.struct_passwd:
    try:
        return pwd.getpwnam(user)
    except KeyError:
        raise FleetError(
            f"gpu_containers_rootless_users names {user!r}, and this host has no such account. "
            "Create it, or take it off the list."
        ) from None


def runtime_folder(user: str) -> Path:
    return Path(f"/run/user/{account(user).pw_uid}")


def last_words(done: subprocess.CompletedProcess[str]) -> str:
    return "\n".join((done.stderr or done.stdout).splitlines()[-8:]) or f"exit status {done.returncode}"
