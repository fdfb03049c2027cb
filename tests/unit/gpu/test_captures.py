"""Detection against captures of real machines, which are kept beside the checkout for their licences' sake."""

import csv
import json
from pathlib import Path

import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils._gpu.detect import detect
from ansible_collections.gfxfleet.rocm.plugins.module_utils._gpu.devices import TARGET_OF_DEVICE
from ansible_collections.gfxfleet.rocm.plugins.module_utils._gpu.plan import plan
from ansible_collections.gfxfleet.rocm.plugins.module_utils._gpu.targets import is_integrated

SHARED = Path(__file__).parents[4] / "shared"
MACHINES = SHARED / "machines"
ERRORS = {"module_not_loaded": "NOT loaded", "permission_denied": "Permission denied"}

pytestmark = pytest.mark.skipif(not MACHINES.is_dir(), reason="no captures in ../shared/machines")


@pytest.mark.parametrize("name", sorted(path.parent.name for path in MACHINES.glob("*/expected.json")))
def test_a_capture_matches_its_expectation(name):
    expected = json.loads((MACHINES / name / "expected.json").read_text())
    facts = detect(MACHINES / name)
    assert len(facts["gpus"]) == len(expected["gpus"])
    for found, wanted in zip(facts["gpus"], expected["gpus"]):
        keys = ("node", "gfx", "integrated", "vram_bytes", "device_id")
        assert {key: found[key] for key in keys} == {key: wanted[key] for key in keys}
        assert found["render_node"] == (wanted["render_minor"] and f"/dev/dri/renderD{wanted['render_minor']}")
        assert found["name"] == wanted.get("marketing_name", found["name"])
        assert found["usable"]
    if "error" in expected:
        assert ERRORS[expected["error"]] in facts["problem"]
    else:
        assert plan(facts)["build_targets"] == sorted({gpu["gfx"] for gpu in expected["gpus"]})


def test_partitions_fold_into_their_cards_and_are_selected_by_index():
    facts = detect(MACHINES / "mi300x-cpx")
    addresses = {gpu["pci"] for gpu in facts["gpus"]}
    assert len(addresses) == 8
    assert all(address.endswith(".0") for address in addresses)
    assert plan(facts, gpus=facts["gpus"][8]["pci"])["environment"] == {"ROCR_VISIBLE_DEVICES": "8,9,10,11,12,13,14,15"}


def test_the_device_table_agrees_with_the_list_of_ids():
    with open(SHARED / "facts/pci-gfx.tsv") as stream:
        rows = [row for row in csv.DictReader(stream, delimiter="\t") if row["basis"] != "unverified"]
    for row in rows:
        device = int(row["device_id"], 16)
        assert (TARGET_OF_DEVICE[device], is_integrated(row["gfx"], device)) == (row["gfx"], row["kind"] == "apu"), row
