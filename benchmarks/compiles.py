"""The real llama.cpp, on the host of the scenario `compile`. Together these take hours on 2 cores."""

from __future__ import annotations

import time

from tests.lab import serving
from tests.lab.scenario import Lab

from .measure import cost, report
from .runs import PLAYS

HOST = "workstation"

#: From upstream's docs/build.md.
UPSTREAM = (
    'HIPCXX="$(hipconfig -l)/clang" HIP_PATH="$(hipconfig -R)" '
    "cmake -S . -B build -DGGML_HIP=ON -DGPU_TARGETS=gfx1100 -DCMAKE_BUILD_TYPE=Release "
    "&& cmake --build build --config Release -- -j $(nproc)"
)


def cold(lab: Lab) -> float:
    ours, host = cost(lab.command(PLAYS / "build.yml"), changes=True).seconds, lab.host(HOST)
    host.check_output("cp -r /srv/lab/llama.cpp /srv/by-hand")
    began = time.monotonic()
    host.check_output(f"cd /srv/by-hand && {UPSTREAM}")
    theirs = time.monotonic() - began
    report("Cold compile against upstream's command", ours, theirs, "s", ours / theirs, "at most 1")
    return ours


def warm(lab: Lab, cold_seconds: float) -> None:
    """The host has compiled the pinned commit."""
    host = lab.host(HOST)
    git = "git -C /srv/patched -c user.name=lab -c user.email=lab@example.org"
    host.check_output("cp -r /srv/lab/llama.cpp /srv/patched && echo 'int patched;' >> /srv/patched/src/llama-chat.cpp")
    host.check_output(f"{git} commit -qam patch")
    build = lab.command(
        PLAYS / "build.yml", llama_cpp_repo="/srv/patched", llama_cpp_ref=host.check_output(f"{git} rev-parse HEAD")
    )
    before = serving.builds(host)
    rebuild = cost(build, changes=True).seconds
    report(
        "Rebuild after a one-file change against cold",
        rebuild,
        cold_seconds,
        "s",
        cold_seconds / rebuild,
        "at least 10",
    )

    # Without the build, the host is like any further one with that key.
    host.check_output(f"rm -r /opt/gfxfleet/builds/{(serving.builds(host) - before).pop()}")
    receive = cost(build, changes=True).seconds
    report("Receiving a build against compiling it", receive, cold_seconds, "s", cold_seconds / receive, "at least 30")
