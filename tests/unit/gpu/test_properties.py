"""What must hold for any machine and any input. The examples are seeded, so every run tries the same ones."""

import json
import tempfile
from contextlib import suppress

from ansible_collections.gfxfleet.rocm.plugins.module_utils._errors import FleetError
from ansible_collections.gfxfleet.rocm.plugins.module_utils._gpu import kfd, knowledge, targets
from ansible_collections.gfxfleet.rocm.plugins.module_utils._gpu import rocminfo as rocminfo_source
from ansible_collections.gfxfleet.rocm.plugins.module_utils._gpu.detect import detect
from ansible_collections.gfxfleet.rocm.plugins.module_utils._gpu.model import unknown_gpu
from ansible_collections.gfxfleet.rocm.plugins.module_utils._gpu.plan import plan
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fixtures.machines import PRODUCTS, Card, Machine, rocminfo

thorough = settings(max_examples=300)
on_disk = settings(max_examples=50)

known = st.sampled_from(sorted(knowledge.INTEGRATED))
# Few enough that GPUs, kernels and overrides often meet.
related = st.sampled_from(["gfx1010", "gfx1012", "gfx1030", "gfx1031", "gfx1036", "gfx1100", "gfx1102", "gfx1103"])
cards = st.builds(
    Card,
    gfx=st.sampled_from(sorted(PRODUCTS)),
    uuid=st.sampled_from([0, None, 7]),
    driver=st.sampled_from(["amdgpu", "amdgpu", "amdgpu", "vfio-pci", None]),
    kfd=st.sampled_from([True, True, True, False]),
)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.text("gfxGPU-0123a:.,; ")
typed_values = scalars | st.lists(scalars) | st.dictionaries(st.text(), scalars, max_size=1)


@st.composite
def hosts(draw):
    cpu_nodes = draw(st.integers(1, 2))
    found = draw(
        st.lists(st.tuples(related, st.sampled_from([None, "GPU-a", "GPU-b", "GPU-c"])), min_size=1, max_size=4)
    )
    gpus = [
        {**unknown_gpu(), "node": cpu_nodes + place, "gfx": gfx, "uuid": uuid, "usable": True}
        | {"integrated": knowledge.INTEGRATED[gfx], "pci": f"0000:0{place}:00.0"}
        for place, (gfx, uuid) in enumerate(found)
    ]
    return {"gpus": gpus}


def as_the_runtime_sees(host, environment):
    """Each visible GPU's node and the target that it runs as, by ROCr's rules."""
    seen = []
    for word in environment["ROCR_VISIBLE_DEVICES"].split(","):
        (gpu,) = [host["gpus"][int(word)]] if word.isdigit() else [g for g in host["gpus"] if g["uuid"] == word]
        value = environment.get(f"HSA_OVERRIDE_GFX_VERSION_{gpu['node']}", environment.get("HSA_OVERRIDE_GFX_VERSION"))
        seen.append((gpu["node"], "gfx{}{:x}{:x}".format(*map(int, value.split("."))) if value else gpu["gfx"]))
    return seen


@thorough
@given(st.integers(1, 99), st.integers(0, 15), st.integers(0, 15))
def test_any_version_survives_the_kernels_encoding(major, minor, stepping):
    number = major * 10000 + minor * 100 + stepping
    assert targets.version_of(targets.decode(number)) == (major, minor, stepping) or number in knowledge.MISREPORTED


@thorough
@given(st.dictionaries(st.text("abcz_", min_size=1), st.integers(0, (1 << 64) - 1)))
def test_properties_are_read_back_among_broken_lines(properties):
    lines = [f"{key} {value}\n{key}\n{key} -1\n" for key, value in properties.items()]
    assert kfd.parse_properties("".join(lines)) == properties


@thorough
@given(st.lists(known, min_size=1), st.data())
def test_the_spelling_of_targets_does_not_matter(wanted, data):
    spellings = st.sampled_from([str, str.upper, lambda name: name[3:], "{}:xnack-".format, " {} ".format])
    typed = "".join(data.draw(spellings)(name) + data.draw(st.sampled_from(";, \n")) for name in wanted)
    assert targets.parse_targets(typed) == targets.parse_targets(wanted[::-1])
    assert set(targets.parse_targets(typed)) == set(wanted)


@thorough
@given(hosts(), st.sampled_from(["gpus", "gfx_targets", "hsa_override"]), typed_values)
def test_any_value_gives_a_plan_or_an_error_that_names_a_variable(host, option, value):
    try:
        assert plan(host, **{option: value})["build_targets"]
    except FleetError as error:
        assert "gfxfleet_" in str(error)


@settings(max_examples=1000)
@given(
    hosts(),
    st.lists(related, min_size=3, unique=True),
    st.sampled_from(["6.1.2", "7.2.4"]),
    st.sampled_from(["auto", "all", 0]),
    st.just([]) | st.lists(related),
    st.sampled_from(["auto", "none"]) | related,
)
def test_every_planned_gpu_is_visible_and_has_code_and_kernels(host, blas, version, gpus, asked, override):
    with suppress(FleetError):
        planned = plan(host, {"version": version, "blas_targets": blas}, gpus, asked, override)
        seen = as_the_runtime_sees(host, planned["environment"])
        assert [node for node, _ in seen] == [gpu["node"] for gpu in planned["gpus"]]
        for gpu, (_, runs_as) in zip(planned["gpus"], seen):
            assert runs_as in blas
            assert runs_as in planned["build_targets"]
            assert runs_as[:-2] == gpu["gfx"][:-2]
            if runs_as not in (gpu["gfx"], override):
                assert gpu["gfx"] not in blas
                assert runs_as == knowledge.SUBSTITUTES[gpu["gfx"]].target


@thorough
@given(hosts())
def test_a_rocm_with_every_target_is_never_refused_or_overridden(host):
    planned = plan(host, {"version": "10.2.0", "blas_targets": list(knowledge.INTEGRATED)})
    assert list(planned["environment"]) == ["ROCR_VISIBLE_DEVICES"]
    assert len({gpu["integrated"] for gpu in planned["gpus"]}) == 1


@on_disk
@given(st.lists(cards, max_size=4), st.integers(1, 2))
def test_every_card_is_found_once(described, cpu_nodes):
    with tempfile.TemporaryDirectory() as root:
        found = sorted(detect(Machine(root, *described, cpu_nodes=cpu_nodes).root)["gpus"], key=lambda gpu: gpu["pci"])
    expected = [(card.gfx, card.driver == "amdgpu" and card.kfd) for card in described]
    assert [(gpu["gfx"], gpu["usable"]) for gpu in found] == expected


@on_disk
@given(st.data())
def test_damaged_files_never_stop_detection(data):
    with tempfile.TemporaryDirectory() as root:
        machine = Machine(root, "gfx1100", Card("gfx942", partitions=2))
        files = sorted(path for path in machine.root.rglob("*") if path.is_file())
        for index in data.draw(st.sets(st.integers(0, len(files) - 1), max_size=8)):
            cut = files[index].read_bytes()[: data.draw(st.integers(0, 200))]
            files[index].write_bytes(cut + data.draw(st.binary(max_size=8)))
        facts = json.loads(json.dumps(detect(machine.root)))
    assert all(gpu["usable"] == (gpu["problem"] is None) for gpu in facts["gpus"])


@thorough
@given(st.lists(cards, max_size=4), st.sampled_from(["\n", "\r\n", "\r"]), st.integers(0, 3000))
def test_rocminfo_is_read_whole_and_never_misread_when_cut_short(described, newline, length):
    output = rocminfo(*described).replace("\n", newline)
    expected = [card.gfx for card in described]
    assert [gpu["gfx"] for gpu in rocminfo_source.parse(output)] == expected
    partial = [gpu["gfx"] for gpu in rocminfo_source.parse(output[:length])]
    assert partial == expected[: len(partial)]
