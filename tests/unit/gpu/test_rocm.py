import json

import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils._gpu.rocm import inspect

from tests.fixtures.machines import Machine

LAYOUTS = [
    ("debian", "6.4.43484", "/usr", "distro"),
    ("fedora", "7.1.52802", "/usr", "distro"),
    ("classic", "7.2.4", "/opt/rocm-7.2.4", "classic"),
    ("per_target", "10.2.0", "/opt/rocm/core-10.2", "per_target"),
]


@pytest.fixture
def host(tmp_path):
    return Machine(tmp_path)


def test_no_rocm(host):
    facts = inspect(host.write("/opt/rocm-6.4.0/share/doc/leftover").write("/usr/lib/llvm-19/bin/clang++").root)
    assert (facts["version"], facts["compiler"], facts["installations"]) == (None, None, [])


@pytest.mark.parametrize(("packages", "version", "prefix", "layout"), LAYOUTS)
def test_each_layout(host, packages, version, prefix, layout):
    facts = inspect(host.rocm(packages, version, blas=["gfx1100", "gfx90a"]).root)
    assert (facts["version"], facts["prefix"], facts["layout"]) == (version, prefix, layout)
    assert facts["blas_targets"] == ["gfx90a", "gfx1100"]
    assert host.path(facts["compiler"]).is_file()
    assert host.path(f"{facts['device_libs']}/ocml.bc").is_file()
    assert host.path(f"{facts['library_dirs'][0]}/libamdhip64.so.{version}").is_file()
    assert len(facts["installations"]) == 1


@pytest.mark.parametrize(("packages", "version", "prefix", "layout"), LAYOUTS)
def test_a_host_without_the_compiler_has_the_same_version_and_prefix(host, packages, version, prefix, layout):
    """Both are part of a build's key, and such a host takes its builds from one that compiles."""
    facts = inspect(host.rocm(packages, version, compiler=False).root)
    assert (facts["version"], facts["prefix"], facts["compiler"]) == (version, prefix, None)


def test_of_several_llvms_the_one_with_the_device_libraries_is_rocms(host):
    host.rocm("debian", "6.4.43484").write("/usr/lib/llvm-22/bin/clang++")
    assert inspect(host.root)["compiler"] == "/usr/lib/llvm-21/bin/clang++"


def test_the_active_one_is_the_recorded_else_the_linked_else_the_newest(host):
    host.rocm("classic", "7.2.4").rocm("classic", "7.10.0").rocm("debian", "6.4.43484")
    assert [one["version"] for one in inspect(host.root)["installations"]] == ["7.10.0", "7.2.4", "6.4.43484"]
    assert inspect(host.root)["version"] == "7.2.4"
    host.path("/opt/rocm").unlink()
    assert inspect(host.root)["version"] == "7.10.0"
    host.write("/var/lib/gfxfleet/rocm.json", json.dumps({"format": 1, "prefix": "/usr"}))
    assert inspect(host.root)["version"] == "6.4.43484"


def test_kernels_in_per_target_folders_and_packs(host):
    host.rocm("per_target", "10.2.0", blas=[]).write("/opt/rocm/core-10.2/.kpack/blas_lib_gfx1201.kpack")
    host.write("/opt/rocm/core-10.2/lib/rocblas/library/gfx1151/TensileLibrary_lazy_gfx1151.dat")
    host.write("/opt/rocm/core-10.2/lib/rocblas/library/Kernels.so-000-gfx906-xnack-.hsaco")
    assert inspect(host.root)["blas_targets"] == ["gfx1151", "gfx1201"]


def test_a_link_made_by_hand_for_an_older_soname_changes_nothing(host):
    host.rocm("fedora", "7.1.52802").link("/usr/lib64/libamdhip64.so.6", "libamdhip64.so.7.1.52802")
    assert inspect(host.root)["version"] == "7.1.52802"


def test_opt_rocm_as_a_link_to_usr_is_the_distributions_rocm(host):
    facts = inspect(host.rocm("fedora", "7.1.52802").link("/opt/rocm", "/usr").root)
    assert [(one["prefix"], one["layout"]) for one in facts["installations"]] == [("/usr", "distro")]
