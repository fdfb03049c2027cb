import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils._gpu.detect import detect

from tests.lab import outline


@pytest.fixture
def machine(tmp_path):
    """Make a host's files with these GPUs under `tmp_path`, and give its facts."""

    def make(*targets, gids=(991,)):
        for node in outline.write(tmp_path / "sys/class", targets):
            path = tmp_path / node.lstrip("/")
            path.parent.mkdir(exist_ok=True)
            path.touch()
            path.chmod(0o660)
        return {**detect(tmp_path), "device_gids": list(gids)}

    return make
