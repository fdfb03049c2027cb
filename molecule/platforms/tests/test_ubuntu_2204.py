"""A host that amdgpu-install set up, and AMD's kernel driver."""

import os
import re

import pytest

HOST = "jammy"
DKMS = {"rocm_version": "7.2.4", "rocm_dkms": True}


def test_the_set_up_is_kept_completed_and_reported(machine):
    result = machine.role(entry="plan").result
    assert result["version"] == "6.4.3"
    assert "amdgpu-install" in " ".join(result["reasons"])
    assert "rocm-hip-runtime-dev" in machine.packages()
    assert "sources.list.d" not in machine.our_files()


def test_another_version_needs_the_explicit_variable(machine):
    before = machine.state()
    machine.play(rocm_version="7.2.4").failed_with("a set-up by amdgpu-install", "rocm_migrate: true")
    assert machine.state() == before


def test_migration_does_not_take_a_strangers_package_along(machine):
    machine.sh("apt-get install --yes their-tool")
    before = machine.state()[:2]
    machine.play(rocm_version="7.2.4", rocm_migrate=True).failed_with("would also remove their-tool")
    assert machine.state()[:2] == before
    machine.sh("dpkg --purge their-tool")


def test_migration(machine):
    assert machine.settles(rocm_version="7.2.4", rocm_migrate=True).active == "/opt/rocm-7.2.4"
    assert not {"amdgpu-install", "rocm-core", "hipcc"} & set(machine.packages())
    assert "6.4.3" not in machine.refreshes_cleanly()


@pytest.mark.skipif(not re.fullmatch("[a-z0-9.+-]+", os.uname().release), reason="no .deb can bear this kernel's name")
class TestDriver:
    def test_a_module_that_did_not_build_forbids_the_reboot(self, machine):
        machine.sh("touch /run/dkms-failed")
        machine.play(**DKMS, rocm_reboot=True).failed_with("DKMS has no amdgpu module")
        assert machine.sh("rm /run/dkms-failed; cat /var/lib/standin/boots") == "0"

    def test_the_reboot_is_reported_and_made_only_on_request(self, machine):
        run = machine.role(**DKMS)
        assert run.result["reboot_pending"]
        assert "A reboot is pending" in run.text
        assert f"linux-headers-{os.uname().release}" in machine.packages()
        assert not machine.settles(**DKMS, rocm_reboot=True).result["reboot_pending"]
        assert machine.sh("cat /var/lib/standin/boots") == "1"

    def test_a_release_that_the_loaded_driver_does_not_accept_is_refused(self, machine):
        machine.play(rocm_version="10.2", entry="plan").failed_with("driver 30.30.4 accepts only ROCm 6.3 to 10.0")
