"""Where the collection keeps things on a host."""

from __future__ import annotations

from pathlib import Path

# Programs live under /opt because SELinux lets systemd execute nothing that is labelled for /var/lib.
PROGRAMS = Path("/opt/gfxfleet")
BUILDS = PROGRAMS / "builds"
RUNNER = PROGRAMS / "bin" / "gfxfleet"

STATE = Path("/var/lib/gfxfleet")
JOBS = STATE / "jobs"
MODELS = STATE / "models"
SERVICES = STATE / "services"
ROCM_RECORD = STATE / "rocm.json"

CACHE = Path("/var/cache/gfxfleet")
CONFIG = Path("/etc/gfxfleet")
KEYS = CONFIG / "keys"
LOCKS = Path("/run/gfxfleet")
UNITS = Path("/etc/systemd/system")
