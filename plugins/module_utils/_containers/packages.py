"""Installing packages inside an image that is being built."""

from __future__ import annotations

from collections.abc import Iterable

_SCRIPT = """\
set -e
if command -v apt-get >/dev/null; then
  apt() {{ DEBIAN_FRONTEND=noninteractive apt-get ${{SSL_CERT_FILE:+-o Acquire::https::CaInfo=$SSL_CERT_FILE}} "$@"; }}
  apt update
  apt install --yes --no-install-recommends {apt}
  apt clean
  rm -rf /var/lib/apt/lists/*
else
  dnf ${{SSL_CERT_FILE:+--setopt=sslcacert=$SSL_CERT_FILE}} --setopt=install_weak_deps=false install --assumeyes {dnf}
  dnf clean all
fi
"""

#: What the recipes themselves run on. It is a shell command, because the image has no Python yet.
FOUNDATION = ("sh", "-c", _SCRIPT.format(apt="python3 passwd ca-certificates", dnf="python3 shadow-utils"))


def install_command(names: Iterable[str]) -> list[str]:
    return ["sh", "-c", _SCRIPT.format(apt='"$@"', dnf='"$@"'), "sh", *names]
