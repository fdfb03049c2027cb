import pytest
from ansible.errors import AnsibleFilterError
from ansible_collections.gfxfleet.rocm.plugins.filter.container_args import container_args

FIRST, SECOND = "GPU-1ab0000000000001", "GPU-1ab0000000000002"


def groups(arguments):
    return [word.partition("=")[2] for word in arguments if word.startswith("--group-add=")]


def test_gives_the_devices_the_numeric_group_and_the_plan(machine):
    assert container_args(machine("gfx1100")) == [
        "--device=/dev/kfd",
        "--device=/dev/dri",
        "--group-add=991",
        f"--env=ROCR_VISIBLE_DEVICES={FIRST}",
    ]


@pytest.mark.parametrize(
    ("engine", "rootless", "gids", "expected"),
    [
        ("docker", False, [44, 991], ["44", "991"]),
        ("podman", "no", [44, 991], ["44", "991"]),
        (" Podman ", "yes", [44, 991], ["keep-groups"]),
        ("docker", True, [991], ["991"]),
        ("docker", False, [0, 991], ["991"]),
        ("podman", True, [0], []),
    ],
)
def test_groups(machine, engine, rootless, gids, expected):
    assert groups(container_args(machine("gfx1100", gids=gids), engine, rootless)) == expected


def test_a_chosen_gpu_is_selected_by_the_environment(machine):
    arguments = container_args(machine("gfx1100", "gfx1101"), gpus="GFX1101")
    assert "--device=/dev/dri" in arguments
    assert f"--env=ROCR_VISIBLE_DEVICES={SECOND}" in arguments


@pytest.mark.parametrize(("kernels", "overridden"), [(["gfx1030"], True), (["gfx1030", "gfx1031"], False)])
def test_the_images_rocblas_decides_the_override(machine, kernels, overridden):
    arguments = container_args(machine("gfx1031"), rocm={"version": "7.2.4", "blas_targets": kernels})
    assert ("--env=HSA_OVERRIDE_GFX_VERSION=10.3.0" in arguments) == overridden


@pytest.mark.parametrize(
    ("options", "message"),
    [({"engine": "nerdctl"}, "podman or docker"), ({"rootless": "maybe"}, "true or false"), ({"gpus": 7}, "7")],
)
def test_refuses_bad_options(machine, options, message):
    with pytest.raises(AnsibleFilterError, match=message):
        container_args(machine("gfx1100"), **options)


@pytest.mark.parametrize("value", [None, "gfx1100", {"amdgpu": {}}])
def test_refuses_anything_but_the_facts(value):
    with pytest.raises(AnsibleFilterError, match="gpu_facts"):
        container_args(value)


def test_refuses_a_host_without_a_gpu(machine):
    with pytest.raises(AnsibleFilterError, match="no AMD GPU"):
        container_args(machine())


def test_an_image_that_lacks_the_gpu_is_not_blamed_on_the_host(machine):
    with pytest.raises(AnsibleFilterError, match=r"no kernels for .*gfx1201.*another image") as caught:
        container_args(machine("gfx1201"), rocm={"version": "6.3.4", "blas_targets": ["gfx1100"]})
    assert "rocm_version" not in str(caught.value)
