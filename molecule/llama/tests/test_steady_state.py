"""How often a run that changes nothing calls the host."""

import json

import pytest

from tests.lab import speech

WHISPER = {
    "ctranslate2_method": "pypi",
    "whisper_server_instances": [{"name": "stt", "device": "cpu", "model": {"path": "/srv/lab/models/whisper-tiny"}}],
}


@pytest.fixture(scope="module")
def calls(lab):
    def count(playbook, *arguments, **variables):
        lab.play(playbook, *arguments, **variables).succeeded()
        again = lab.play(playbook, "-vvv", *arguments, **variables).succeeded()
        assert again.count("changed") == 0
        return again.calls

    return count


def test_the_role_rocm(calls, tmp_path):
    play = {"hosts": "box", "become": True, "gather_facts": False, "roles": ["gfxfleet.rocm.rocm"]}
    (tmp_path / "rocm.yml").write_text(json.dumps([play]))
    assert 0 < calls(tmp_path / "rocm.yml") <= 4


def test_site_with_a_compiled_llama_server(calls):
    assert 0 < calls("site") <= 12


def test_site_with_whisper_too(lab, calls, tmp_path):
    speech.whisper()
    (tmp_path / "hosts.yml").write_text(json.dumps({"whisper_hosts": {"hosts": {"box": WHISPER}}}))
    assert 0 < calls("site", "-i", tmp_path / "hosts.yml") <= 18
    assert lab.host("box").service("whisper-server-stt").is_running
