from pathlib import Path

import pytest
import yaml
from ansible_collections.gfxfleet.rocm.plugins.module_utils._containers import compose
from ansible_collections.gfxfleet.rocm.plugins.module_utils._containers.options import GpuOptions
from ansible_collections.gfxfleet.rocm.plugins.module_utils._errors import FleetError

OPTIONS = GpuOptions(("44", "991"), {"ROCR_VISIBLE_DEVICES": "0", "TEXT": 'a "$b"'})


def test_every_name_and_value_stays_a_string():
    services = yaml.safe_load(compose.render(["off", "1.10"], OPTIONS))["services"]
    assert list(services) == ["off", "1.10"]
    assert services["off"] == {
        "devices": ["/dev/kfd:/dev/kfd", "/dev/dri:/dev/dri"],
        "group_add": ["44", "991"],
        "environment": {"ROCR_VISIBLE_DEVICES": "0", "TEXT": 'a "$$b"'},
    }


def test_services_may_be_typed_as_one_string():
    assert compose.service_names(["web, worker", " web "]) == ["web", "worker"]


@pytest.mark.parametrize("names", [[], [""], ["a/b"]])
def test_bad_service_names_are_refused(names):
    with pytest.raises(FleetError, match="gpu_containers_compose"):
        compose.service_names(names)


def test_only_our_own_file_may_be_replaced(tmp_path):
    path = tmp_path / "compose.override.yaml"
    assert compose.read_own(path) == ""
    path.write_text(compose.render(["web"], OPTIONS), newline="\r\n", encoding="utf-8-sig")
    assert compose.read_own(path) == compose.render(["web"], OPTIONS)
    path.write_text("services: {}\n")
    with pytest.raises(FleetError, match="left alone"):
        compose.read_own(path)


@pytest.mark.parametrize("path", ["compose.override.yaml", "", "/"])
def test_the_path_must_be_a_files_full_one(path):
    with pytest.raises(FleetError, match="full path"):
        compose.read_own(Path(path))
