"""What is slow to make, kept outside the checkout."""

import fcntl
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gfxfleet-lab"

#: Every lab host sees this folder, read only, as /srv/lab.
SHARE = CACHE / "share"


@contextmanager
def lock(name):
    (CACHE / "locks").mkdir(parents=True, exist_ok=True)
    with (CACHE / "locks" / name).open("w") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        yield


def once(path, make):
    """Return `path`, first calling `make(temporary)` and renaming the result if it is missing."""
    with lock(path.name):
        if not path.exists():
            print(f"lab: making {path}", flush=True)
            aside = path.parent / f".partial-{path.name}"
            shutil.rmtree(aside, ignore_errors=True)
            aside.mkdir(parents=True)
            make(aside / path.name)
            (aside / path.name).rename(path)
            shutil.rmtree(aside)
    return path


def run(*command, **options):
    """Run a command quietly; its output appears only in the error."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(
            f"{' '.join(done.args)} exited {done.returncode}:\n{done.stdout[-4000:]}{done.stderr[-4000:]}"
        )
    return done.stdout.strip()


def environment(name, *requirements):
    """The Python of a cached virtual environment that holds `requirements`. Start its tools with `-m`."""

    def make(path):
        run(sys.executable, "-m", "venv", path)
        run(path / "bin/python", "-m", "pip", "install", "--no-compile", *requirements)

    return once(CACHE / "tools" / name, make) / "bin/python"
