"""The decisions of the role gpu_access. Its changes and its proof run on a lab host, in the default scenario."""

import pwd

import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils._access import grant, membership, nodes, users
from ansible_collections.gfxfleet.rocm.plugins.module_utils._errors import FleetError

ACCOUNTS = {"root": 0, "ada": 1000, "Bob": 1001, "ann lee": 70000}
FACTS = {"gpus": [], "wsl": False, "gids": {"video": 44, "render": 991}}


def entry(name):
    return pwd.struct_passwd((name, "x", ACCOUNTS[name], 100, "", "/", "/bin/sh"))


@pytest.fixture(autouse=True)
def accounts(monkeypatch):
    monkeypatch.setattr(pwd, "getpwnam", entry)
    monkeypatch.setattr(pwd, "getpwuid", lambda uid: entry({uid: name for name, uid in ACCOUNTS.items()}[uid]))
    monkeypatch.setattr(grant.os, "getgrouplist", lambda name, gid: [gid, 44])


@pytest.mark.parametrize(
    ("typed", "names", "unknown"),
    [
        ("auto", ["ada"], []),
        (" Bob; ada,Bob ", ["Bob", "ada"], []),
        (["ann lee", 1001, "auto"], ["ann lee", "Bob", "ada"], []),
        ("bob, 9", [], ["bob", "9"]),
        ([], [], []),
    ],
)
def test_users_as_people_list_them(typed, names, unknown):
    found, missing = users.resolve(typed, {"SUDO_USER": "ada"})
    assert ([user.pw_name for user in found], missing) == (names, unknown)


@pytest.mark.parametrize(
    ("environment", "login", "name"),
    [({"DOAS_USER": "ada"}, 1001, "ada"), ({"SUDO_USER": "root"}, 1001, "Bob"), ({}, 0, None), ({}, 4294967295, None)],
)
def test_who_ran_it(tmp_path, environment, login, name):
    (tmp_path / "self").mkdir()
    (tmp_path / "self/loginuid").write_text(str(login))
    assert users.invoking_user(environment, tmp_path) == (name and entry(name))


def test_a_session_from_before_the_change_is_stale(tmp_path):
    (tmp_path / "7").mkdir()
    (tmp_path / "7/status").write_text("Name:\tbash\nUid:\t1000\t1000\t1000\t1000\nGid:\t100\t100\nGroups:\t44 \n")
    assert users.has_stale_session(entry("ada"), [991], tmp_path)
    assert not users.has_stale_session(entry("ada"), [44, 100], tmp_path)
    assert not users.has_stale_session(entry("Bob"), [991], tmp_path)


@pytest.fixture
def decide(monkeypatch):
    def run(gid, mode, udev_rule=True, facts=FACTS):
        monkeypatch.setattr(nodes, "existing", lambda paths: [nodes.Node("/dev/kfd", gid, mode)])
        monkeypatch.setattr(membership, "name_of", {10: "wheel", 500: "compute"}.get)
        return grant.decide(facts, [entry("ada"), entry("root")], udev_rule)

    return run


@pytest.mark.parametrize(
    ("gid", "mode", "joined", "handed_over"),
    [
        (991, 0o660, ["render"], []),
        (500, 0o660, ["render", "compute"], []),
        (0, 0o666, ["render"], []),
        (0, 0o660, ["render"], ["/dev/kfd"]),
        (500, 0o640, ["render"], ["/dev/kfd"]),
    ],
)
def test_what_each_kind_of_node_needs(decide, gid, mode, joined, handed_over):
    decided = decide(gid, mode)
    assert (decided.joined, decided.handed_over) == ({"ada": joined}, handed_over)
    assert decide(gid, mode, udev_rule=False).handed_over == []


def test_missing_groups_are_created(decide):
    assert decide(110, 0o660, facts={**FACTS, "gids": {"video": 44, "render": None}}).new_groups == ["render", "gpu110"]


def test_nobody_is_made_an_administrator_for_a_gpu(decide):
    with pytest.raises(FleetError, match="wheel"):
        decide(10, 0o660)
