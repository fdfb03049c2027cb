"""The role gpu_containers and its filter, against real Podman and real Docker."""

import json
import shlex

import pytest

IMAGE = "localhost/standin-server:lab"
GIDS = {"first": 2991, "second": 2107}
NODES = {
    "first": ["/dev/kfd", "/dev/dri/renderD128"],
    "second": ["/dev/kfd", "/dev/dri/renderD128", "/dev/dri/renderD129"],
}
OPEN = 'set -e; for node in /dev/kfd /dev/dri/renderD*; do test -c "$node"; true 3<>"$node"; echo "$node"; done'
AS_OPERATOR = "runuser -u operator -- env -C / XDG_RUNTIME_DIR=/run/user/1000"
SPEC = "/etc/cdi/gfxfleet.json"

each_host = pytest.mark.parametrize("name", GIDS)
each_engine = pytest.mark.parametrize("engine", ["podman", "docker"])


def role(lab, *arguments, **variables):
    return lab.play(lab.folder / "role.yml", *arguments, **variables)


def open_nodes(host, engine, *arguments):
    confined = ["--rm", "--network=none", "--user=4242:4242", "--cap-drop=ALL", "--entrypoint=sh"]
    return host.run(f"{engine} run {shlex.join([*confined, *arguments, IMAGE, '-c', OPEN])}")


def cdi_names(host):
    return [device["name"] for device in json.loads(host.file(SPEC).content)["devices"]]


@pytest.fixture(scope="module")
def reported(lab):
    """What the role and the filter gave on each host, with a rootless Docker running on the first."""
    # What dockerd-rootless.sh does, but on the host's network. The kernel lets a user namespace mount sysfs only
    # where one is fully visible, and the GPU's outline covers part of /sys.
    daemon = (
        "specs=$(realpath /etc/cdi); rm -f /run/docker /run/containerd /etc/cdi; mkdir /etc/cdi;"
        'mount --bind "$specs" /etc/cdi; exec dockerd --config-file=/etc/docker/daemon.json'
    )
    lab.host("first").check_output(
        "mount --mkdir -t sysfs sysfs /mnt/sys; loginctl enable-linger operator; systemctl start user@1000;"
        "systemctl --user -M operator@ is-active docker || systemd-run --user -M operator@ --unit=docker"
        " --service-type=notify --property=NotifyAccess=all"
        " rootlesskit --net=host --copy-up=/etc --copy-up=/run --propagation=rslave sh -c %s",
        daemon.replace("$", "$$"),
    )
    assert role(lab).succeeded().count("changed") == 0
    return {name: json.loads(lab.host(name).file("/run/role.json").content) for name in GIDS}


def test_the_role_opens_the_nodes_from_every_engine_that_runs(reported):
    for name, found in reported.items():
        checks = {(check["engine"], check["user"]): check for check in found["result"]["checks"]}
        if name == "second":
            assert "no rootless Docker running" in checks.pop(("docker", "operator"))["note"]
        assert len(checks) == {"first": 4, "second": 3}[name]
        for check in checks.values():
            assert (check["opened"], check["by"]) == (NODES[name], ["devices", "cdi"])


@each_host
@each_engine
def test_the_filters_arguments_let_an_unprivileged_process_in(lab, reported, name, engine):
    arguments = reported[name]["arguments"][engine]
    assert f"--group-add={GIDS[name]}" in arguments
    assert open_nodes(lab.host(name), engine, *arguments).stdout.split() == NODES[name]


@each_engine
def test_the_other_hosts_arguments_do_not(lab, reported, engine):
    assert "Permission denied" in open_nodes(lab.host("first"), engine, *reported["second"]["arguments"][engine]).stderr


def test_rootless_podman_needs_the_users_own_groups(lab, reported):
    host, podman, arguments = lab.host("first"), f"{AS_OPERATOR} podman", reported["first"]["arguments"]
    host.check_output(f"{podman} load --input /srv/lab/images/standin-server.tar")
    assert open_nodes(host, podman, *arguments["rootless_podman"]).stdout.split() == NODES["first"]
    assert "Permission denied" in open_nodes(host, podman, "--device=/dev/kfd", "--device=/dev/dri").stderr


@each_engine
@pytest.mark.parametrize("device", ["1", "GPU-1ab0000000000002"])
def test_a_cdi_name_gives_one_gpu(lab, engine, device):
    done = open_nodes(lab.host("second"), engine, f"--device=amd.com/gpu={device}", "--group-add=2107")
    assert done.stdout.split() == ["/dev/kfd", "/dev/dri/renderD129"], done.stderr


@each_host
def test_compose_merges_the_override(lab, name):
    host = lab.host(name)
    worker = {"image": IMAGE, "user": "4242", "network_mode": "none", "entrypoint": ["sh", "-c"]}
    worker |= {"command": [f"{OPEN}; env".replace("$", "$$")], "environment": {"MINE": "kept"}}
    host.check_output("echo %s > '/srv/my stack/compose.yaml'", json.dumps({"services": {"worker": worker}}))
    lines = host.check_output("cd '/srv/my stack' && docker compose run --rm -T worker").splitlines()
    assert {*NODES[name], "MINE=kept"} <= set(lines)
    # The image's rocBLAS lacks the second host's gfx1031.
    overrides = [line for line in lines if line.startswith("HSA_OVERRIDE")]
    assert overrides == {"first": [], "second": ["HSA_OVERRIDE_GFX_VERSION_1=10.3.0"]}[name]


@each_engine
def test_the_checks_leave_nothing_behind(lab, reported, engine):
    for name in GIDS:
        assert "gfxfleet-trial" not in lab.host(name).check_output(f"{engine} images")
        assert "sleep" not in lab.host(name).check_output(f"{engine} ps --all --no-trunc")


def test_the_spec_follows_the_nodes(lab):
    """udev cannot run in a container, so this checks the rule and runs what the rule runs."""
    host, rule = lab.host("second"), "/etc/udev/rules.d/90-gfxfleet-containers.rules"
    host.check_output(f"udevadm verify {rule}")
    refresh = host.file(rule).content_string.partition('RUN+="')[2].partition('"')[0].replace("--no-block", "")
    host.check_output(f"mv /dev/dri/renderD129 /dev/away && {refresh}")
    try:
        assert cdi_names(host) == ["all", "0", "GPU-1ab0000000000001"]
    finally:
        host.check_output(f"mv /dev/away /dev/dri/renderD129 && {refresh}")
    assert "1" in cdi_names(host)


def test_a_closed_node_and_a_foreign_file_each_fail_with_the_cause(lab):
    first, second = lab.host("first"), lab.host("second")
    first.check_output("echo 'services: {}' > /srv/mine.yaml")
    second.check_output("chmod 600 /dev/kfd")
    compose = "{{ [{'path': '/srv/mine.yaml', 'services': ['web']}] if inventory_hostname == 'first' else [] }}"
    users = "{{ ['operator'] if inventory_hostname == 'first' else [] }}"
    try:
        run = role(lab, gpu_containers_compose=compose, gpu_containers_rootless_users=users)
    finally:
        second.check_output("chmod 660 /dev/kfd")
    run.failed_with("/srv/mine.yaml exists and was not written by this role", "only root can open it")
    assert first.file("/srv/mine.yaml").content_string == "services: {}\n"
