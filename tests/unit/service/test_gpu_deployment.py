"""What a deployment for the GPU would start, which no host without one can show."""

from pathlib import Path

import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils._errors import FleetError
from ansible_collections.gfxfleet.rocm.plugins.module_utils._gpu.detect import detect
from ansible_collections.gfxfleet.rocm.plugins.module_utils._service import deployment, instances, units
from ansible_collections.gfxfleet.rocm.plugins.module_utils._service.engine import Surroundings
from ansible_collections.gfxfleet.rocm.plugins.module_utils._service.engines import llama

from tests.fixtures.machines import GIB, Card, Machine

PROGRAM = {
    "image": "x",
    "prefix": "/p",
    "targets": ["gfx1100"],
    "rocm": {"version": "7.2.0", "blas_targets": ["gfx1030", "gfx1100"]},
}


def deployed(size=GIB, **keys):
    given = {"name": "chat", "model": {"path": "/m.gguf"}, **keys}
    instance = instances.parse("llama_server", [given], {"host": "::1", "port": 8080, "device": "gpu"}, {})[0]
    model = {"bytes": size, "files": [{"name": "m.gguf", "path": "/m.gguf"}]}
    return deployment.compose(instance, model, PROGRAM, {"gpus": ["auto"], "gfx_targets": [], "hsa_override": "auto"})


def test_the_server_is_told_each_device_so_that_it_cannot_fall_back(tmp_path):
    gpus = deployment.gpu_plan(deployed(), detect(Machine(tmp_path, "gfx1100", "gfx1036", "gfx1100").root))["gpus"]
    words = " ".join(llama.command(deployed(), Surroundings(Path("/model"), None, gpus)).words)
    assert "--device ROCm0,ROCm1 --n-gpu-layers 999" in words


def test_a_replaced_card_works_and_a_missing_or_unbuilt_one_fails_by_name(tmp_path):
    replaced = detect(Machine(tmp_path / "a", Card("gfx1100", uuid=0xABC0000000000123)).root)
    assert deployment.gpu_plan(deployed(), replaced)["environment"] == {"ROCR_VISIBLE_DEVICES": "GPU-abc0000000000123"}
    with pytest.raises(FleetError, match=r"0000:09:00\.0"):
        deployment.gpu_plan(deployed(gpus="0000:09:00.0"), replaced)
    with pytest.raises(FleetError, match=r"built for gfx1100, which .*gfx1030.* cannot run"):
        deployment.gpu_plan(deployed(), detect(Machine(tmp_path / "b", "gfx1030").root))


def test_the_unit_opens_the_gpus_by_numeric_group_and_waits_longer_for_a_larger_model():
    amdgpu = {"wsl": False, "device_gids": [44, 991]}
    lines = units.render(deployed(60 * GIB), amdgpu).splitlines()
    assert {"SupplementaryGroups=44 991", "DeviceAllow=char-kfd rw", "TimeoutStartSec=3252"} <= set(lines)
    assert "PrivateDevices=yes" not in lines
    assert "PrivateDevices=yes" in units.render(deployed(device="cpu"), amdgpu)


def test_keys_are_no_part_of_a_deployment():
    assert deployed(api_keys=["one"]) == deployed(api_keys=["two"])


@pytest.mark.parametrize("keys", [{"gpu_layers": 20}, {"extra_args": "--n-cpu-moe 10"}])
def test_a_model_that_is_partly_on_the_cpu_claims_no_memory(keys):
    assert llama.gpu_bytes(deployed(**keys)["instance"], GIB) == 0 < llama.gpu_bytes(deployed()["instance"], GIB)
