"""`python -m tests.lab.probe` exits 0 when lab hosts can run here, and otherwise says why not."""

import sys

from . import images
from .hosts import SYSTEMD
from .podman import LIMITS, podman

try:
    podman("info")
    podman("run", "--rm", *LIMITS, *SYSTEMD, "--entrypoint=mount", images.ensure("base"), "-t", "tmpfs", "none", "/mnt")
except (RuntimeError, OSError) as error:
    sys.exit(f"The lab needs rootful Podman, with the right to mount: {error}")
