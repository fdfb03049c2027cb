"""Lab images: `images/NAME.Containerfile`, tagged by content so that an edit rebuilds it and all above it."""

import hashlib
import re
import shutil
import ssl
import tempfile
from pathlib import Path

from .cache import lock, run
from .podman import AS_ROOT, LIMITS, podman

FILES = Path(__file__).parent / "images"
SID = "localhost/gfxfleet-lab-sid:1"


def ensure(name):
    """Build the image if it is missing and return its tag.

    A Containerfile begins `ARG PARENT=other` and `FROM $PARENT`, where `other` is a lab image, `sid`, or a
    registry image with a tag. `NAME@IMAGE` builds NAME on another parent.
    """
    if name == "sid":
        return _sid()
    if ":" in name.partition("@")[0]:
        return name
    name, _, parent = name.partition("@")
    text = (FILES / f"{name}.Containerfile").read_text()
    parent = ensure(parent or re.search(r"^ARG PARENT=(\S+)", text, re.M)[1])
    copied = [path.read_bytes() for path in sorted(FILES.iterdir()) if path.is_file() and f" {path.name} " in text]
    digest = hashlib.sha256(b"".join([(parent + text).encode(), *copied])).hexdigest()
    tag = f"localhost/gfxfleet-lab-{name}:{digest[:12]}"
    with lock(f"image-{name}"), tempfile.TemporaryDirectory() as context:
        if not podman("images", "--quiet", tag):
            print(f"lab: building {tag}", flush=True)
            shutil.copytree(FILES, context, dirs_exist_ok=True)
            shutil.copy(_ca_bundle(), Path(context, "controller-ca.crt"))
            podman(
                *("build", "--network=host", "--layers=false", *LIMITS, "--build-arg", f"PARENT={parent}"),
                *("--tag", tag, "--file", Path(context, f"{name}.Containerfile"), context),
            )
    return tag


def _sid():
    """Debian sid, from Debian's archive where mmdebstrap exists, so that no container registry is needed."""
    if not shutil.which("mmdebstrap"):
        return "debian:sid"
    with lock("image-sid"), tempfile.TemporaryDirectory() as folder:
        if not podman("images", "--quiet", SID):
            print(f"lab: building {SID}", flush=True)
            # A mirror may serve a dated copy of the index. Its signature is still checked.
            dated = '--aptopt=Acquire::Check-Valid-Until "false"'
            run(*AS_ROOT, "mmdebstrap", "--variant=apt", dated, "sid", f"{folder}/sid.tar")
            podman("import", f"{folder}/sid.tar", SID)
    return SID


def _ca_bundle():
    known = [ssl.get_default_verify_paths().cafile, "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/cert.pem"]
    return next(path for path in known if path and Path(path).exists())
