import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils._containers import cdi
from ansible_collections.gfxfleet.rocm.plugins.module_utils._errors import FleetError


def nodes_by_name(spec):
    return {one["name"]: [node["path"] for node in one["containerEdits"]["deviceNodes"]] for one in spec["devices"]}


def test_names_all_gpus_and_each_by_index_and_uuid(machine, tmp_path):
    spec = cdi.spec(machine("gfx1100", "gfx1101"), tmp_path)
    assert nodes_by_name(spec) == {
        "all": ["/dev/dri/renderD128", "/dev/dri/renderD129"],
        "0": ["/dev/dri/renderD128"],
        "GPU-1ab0000000000001": ["/dev/dri/renderD128"],
        "1": ["/dev/dri/renderD129"],
        "GPU-1ab0000000000002": ["/dev/dri/renderD129"],
    }
    owner = (tmp_path / "dev/kfd").stat()
    assert spec["containerEdits"]["deviceNodes"] == [
        {"path": "/dev/kfd", "fileMode": 0o660, "uid": owner.st_uid, "gid": owner.st_gid}
    ]


def test_a_uuid_that_partitions_share_names_nothing(machine, tmp_path):
    facts = machine("gfx942", "gfx942")
    facts["gpus"][1]["uuid"] = facts["gpus"][0]["uuid"]
    assert list(nodes_by_name(cdi.spec(facts, tmp_path))) == ["all", "0", "1"]


def test_a_vanished_node_does_not_renumber_the_others(machine, tmp_path):
    facts = machine("gfx1100", "gfx1101")
    (tmp_path / "dev/dri/renderD128").unlink()
    assert list(nodes_by_name(cdi.spec(facts, tmp_path))) == ["all", "1", "GPU-1ab0000000000002"]


def test_no_gpu_gives_no_spec(machine, tmp_path):
    assert cdi.spec(machine(), tmp_path) is None


@pytest.mark.parametrize(
    ("name", "text"), [("amd.json", '{"cdiVersion":"0.6.0","kind":"amd.com/gpu"}'), ("a.yaml", "kind: amd.com/gpu\r\n")]
)
def test_another_spec_of_our_kind_is_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(FleetError, match=f"{name} already defines.*gpu_containers_cdi"):
        cdi.refuse_rivals(tmp_path)


def test_our_own_spec_and_other_kinds_are_no_rivals(tmp_path):
    (tmp_path / cdi.SPEC.name).write_text('{"kind": "amd.com/gpu"}')
    (tmp_path / "nvidia.yaml").write_text("kind: nvidia.com/gpu")
    (tmp_path / "vf.yaml").write_text("kind: amd.com/gpu-vf")
    assert cdi.refuse_rivals(tmp_path) is None
