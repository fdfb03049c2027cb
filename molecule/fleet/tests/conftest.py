import csv

import pytest

from tests.lab import serving

NAMES = ["gpu1", "gpu2", "gpu3", "gpu4"]


class Fleet:
    """The four hosts behind the balancer."""

    def __init__(self, lab):
        self.lab = lab
        self.hosts = {name: lab.host(name) for name in NAMES}
        self.cache = lab.state / "controller-cache"

    def releases(self):
        return [serving.release(host) for host in self.hosts.values()]

    def compiles(self):
        return [serving.compiles(host) for host in self.hosts.values()]

    def rotation(self):
        script = (
            "import socket; s = socket.socket(socket.AF_UNIX); s.connect('/run/haproxy/admin.sock');"
            "s.sendall(b'show stat -1 4 -1\\n'); print(s.makefile().read())"
        )
        rows = csv.DictReader(self.lab.container("balancer").run("python3", "-c", script).stdout.splitlines())
        return {row["svname"]: row["status"] for row in rows}

    def assert_all_up(self):
        serving.eventually(lambda: self.rotation() == dict.fromkeys(NAMES, "UP"), 30)

    def assert_proven(self, name, key="lab-key-first"):
        """The host serves, from the deployment that it has on record as proven."""
        host = self.lab.host(name)
        serving.eventually(
            lambda: host.run("systemctl list-units -q --state=active,activating 'gfxfleet-job-*'").stdout == ""
        )
        serving.eventually(lambda: host.run(f"systemctl is-active {serving.CHAT}").succeeded)
        assert serving.state(host)["current"]["id"] in host.check_output(f"systemctl cat {serving.CHAT}")
        assert "Paris" in serving.answer(self.lab.url(name, 8080), key)


@pytest.fixture(scope="module")
def fleet(lab):
    return Fleet(lab)
