"""AMD's per-target packages, for two cards of which the classic stream has only one."""

HOST = "trixie"


def test_each_target_gets_its_packages(machine):
    assert {"amdrocm-core-dev10.1-gfx1031", "amdrocm-core-dev10.1-gfx1100"} <= machine.holds()
    assert not [name for name in machine.packages() if "gfx1201" in name or "gfx1030" in name]


def test_a_host_that_only_runs_gets_no_development_packages(machine):
    assert machine.role(rocm_version="7.14", rocm_components="blas, OpenCL").active == "/opt/rocm/core-7.14"
    assert {"amdrocm7.14-gfx1031", "amdrocm10.1-gfx1031"} <= set(machine.packages())
    assert not [name for name in machine.packages() if "dev7.14" in name]
    machine.sh('test -e "$(cat /etc/OpenCL/vendors/gfxfleet-amdocl64.icd)"')


def test_going_back_installs_nothing(machine):
    run = machine.role(rocm_version="10.1")
    assert (run.active, run.result["install"]) == ("/opt/rocm/core-10.1", [])


def test_a_proxy_carries_the_key_and_the_packages(machine):
    machine.sh("systemd-run --unit=proxy standin proxy")
    mirrors = {"stable.repo.amd.com": "http://127.0.0.1:8902/stable.repo.amd.com"}  # only the proxy knows this port
    machine.role(rocm_version="10.2", rocm_mirrors=mirrors, gfxfleet_proxy="127.0.0.1:8901", gfxfleet_no_proxy="")
    assert "amdrocm10.2-gfx1100" in machine.packages()
