"""What the controller must know of the image `standin`."""

from . import images
from .cache import CACHE
from .podman import LIMITS, podman


def fingerprints():
    """The keys are made with the image, so the inventory of the scenario platforms reads them from here."""
    image = images.ensure("standin")
    found = podman("run", "--rm", "--network=none", *LIMITS, image, "cat", "/etc/ansible/facts.d/standin.fact")
    (CACHE / "standin-keys.json").write_text(found)
