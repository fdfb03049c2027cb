import getpass
import io
import os
import tarfile

import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils._containers import (
    docker_proxy,
    engine,
    host,
    images,
    rootless,
    selinux,
    trial,
)
from ansible_collections.gfxfleet.rocm.plugins.module_utils._errors import FleetError


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Make these shell scripts the only programs on the path."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    (tmp_path / "bin").mkdir()

    def make(**scripts):
        for name, script in scripts.items():
            path = tmp_path / "bin" / name.replace("_", "-")
            path.write_text(f"#!/bin/sh\n{script}\n")
            path.chmod(0o755)

    return make


@pytest.mark.parametrize(
    ("wanted", "present", "expected"),
    [([], [], ["podman"]), ([], ["docker"], ["docker"]), (["Docker, podman", "docker"], [], ["docker", "podman"])],
)
def test_choice_of_engines(wanted, present, expected):
    assert host.choose_engines(wanted, present) == expected


def test_an_unknown_engine_is_refused():
    with pytest.raises(FleetError, match="gpu_containers_engines names 'dokcer'"):
        host.choose_engines(["dokcer"], [])


@pytest.mark.parametrize(("manager", "expected"), [("apt_get", ["docker.io"]), ("dnf", ["moby-engine"])])
def test_a_missing_engine_comes_from_the_distribution(programs, manager, expected):
    programs(podman="", **{manager: ""})
    found = host.survey(["podman", "docker"], [])
    assert (found["packages"], found["start_docker"]) == (expected, True)


def test_podman_under_dockers_name_is_not_docker(programs):
    programs(podman="", docker='exec /usr/bin/podman "$@"', dnf="")
    assert engine.installed() == ["podman"]
    with pytest.raises(FleetError, match="podman-docker"):
        host.survey(["docker"], [])


def test_an_unknown_user_is_refused(programs):
    with pytest.raises(FleetError, match="'no-such-user', and this host has no such account"):
        host.survey([], ["no-such-user"])


@pytest.mark.parametrize(
    ("now", "store", "kept", "expected"),
    [("on", "var/lib", 1, True), ("on", "etc", 1, True), ("on", "var/lib", 0, False), ("off", "var/lib", 1, False)],
)
def test_the_selinux_boolean_must_be_on_and_persistent(programs, tmp_path, now, store, kept, expected):
    programs(getsebool=f'echo "$1 --> {now}"')
    folder = tmp_path / store / "selinux/targeted/active"
    folder.mkdir(parents=True)
    (folder / "booleans.local").write_text(f"# This file is auto-generated\ncontainer_use_devices={kept}\n")
    assert selinux.boolean_is_set(tmp_path) == expected


@pytest.mark.parametrize(("mode", "expected"), [("Enforcing", True), ("Permissive", False), ("Disabled", False)])
def test_the_boolean_is_wanted_only_where_enforcing(programs, mode, expected):
    programs(podman="", getenforce=f"echo {mode}", getsebool='echo "$1 --> off"')
    assert host.survey([], [])["set_selinux_boolean"] == expected


def test_a_group_of_rootless_docker_maps_through_each_lent_range(tmp_path):
    user, subgid = getpass.getuser(), tmp_path / "subgid"
    subgid.write_text(f"someone:100000:65536\n{user}:200000:100\n# a note\n{os.getuid()}:300000:1000\n")
    assert [rootless.host_gid(user, gid, subgid) for gid in (1, 100, 101, 991)] == [200000, 200099, 300000, 300890]
    with pytest.raises(FleetError, match="usermod --add-subuids"):
        rootless.host_gid(user, 1101, subgid)


@pytest.mark.parametrize(
    ("name", "user", "info", "reads_cdi"),
    [
        ("podman", None, {"version": {"Version": "3.4.4"}}, False),
        ("podman", None, {"version": {"Version": "4.10.0-dev"}}, True),
        ("docker", None, {"CDISpecDirs": None}, False),
        ("docker", None, {"CDISpecDirs": ["/etc/cdi", "/var/run/cdi"]}, True),
        ("docker", "me", {"CDISpecDirs": ["/etc/cdi"], "DiscoveredDevices": None}, False),
        ("docker", "me", {"CDISpecDirs": ["/etc/cdi"], "DiscoveredDevices": [{"ID": "amd.com/gpu=all"}]}, True),
    ],
)
def test_which_engines_read_the_spec(name, user, info, reads_cdi):
    assert (trial.why_no_cdi(engine.Engine(name, user), info) == "") == reads_cdi


def test_the_trial_image_holds_the_shell_and_its_loader_as_plain_files():
    with tarfile.open(fileobj=io.BytesIO(trial.shell_archive())) as archive:
        files = [member.name for member in archive if member.isfile()]
    assert "bin/sh" in files
    assert any("/ld-" in name for name in files)


@pytest.mark.parametrize("value", ["", "--privileged", "two words", 7.1, None])
def test_a_bad_image_name_is_refused(value):
    with pytest.raises(FleetError, match="the_variable is"):
        images.reference(value, "the_variable")


def test_the_proxy_of_dockers_daemon_stays_text():
    variables = {"HTTPS_PROXY": "http://me:p%40$s@proxy:3128", "PIP_CERT": "/ca"}
    assert docker_proxy.render(variables) == "HTTPS_PROXY='http://me:p%40$s@proxy:3128'\n"
    with pytest.raises(FleetError, match="gfxfleet_proxy"):
        docker_proxy.render({"HTTP_PROXY": "http://proxy\nOTHER=1"})


@pytest.mark.parametrize(
    ("mode", "label", "expected"),
    [
        ("Enforcing", "container_file_t", []),
        ("Enforcing", "user_home_t", ["--security-opt=label=disable"]),
        ("Permissive", "user_home_t", []),
    ],
)
def test_only_our_own_files_are_relabelled(programs, tmp_path, mode, label, expected):
    calls, keys = tmp_path / "calls", tmp_path / "run/keys"
    calls.touch()
    programs(getenforce=f"echo {mode}", chcon=f'echo "$@" >> {calls}', stat=f"echo system_u:object_r:{label}:s0")
    assert selinux.options_for([keys, tmp_path / "home/model.gguf"], ours=[keys.parent]) == expected
    assert calls.read_text() == (f"--type=container_file_t {keys}\n" if mode == "Enforcing" else "")
