import pytest
from ansible_collections.gfxfleet.rocm.plugins.plugin_utils._variables import misspelt

KNOWN = {"gfxfleet_gpus", "gfxfleet_gfx_targets", "llama_server_port", "llama_server_api_keys", "rocm_version"}
PREFIXES = ("gfxfleet_", "llama_server_", "rocm_")


@pytest.mark.parametrize(
    ("name", "nearest"),
    [
        ("gfxfleet_gpu", "gfxfleet_gpus"),
        ("gfxfleet_targets", "gfxfleet_gfx_targets"),
        ("llama_server_api_key", "llama_server_api_keys"),
        ("ROCM_VERSION", "rocm_version"),
        ("lama_server_port", "llama_server_port"),
    ],
)
def test_a_slip_gets_the_nearest_name(name, nearest):
    assert misspelt({name: 1, "gfxfleet_gpus": "auto"}, KNOWN, PREFIXES) == {name: nearest}


def test_the_operators_own_variables_are_left_alone():
    variables = {
        "llama_server_api_keys": ["{{ llama_server_old_key }}"],
        "llama_server_old_key": "secret",
        "rocm_smi": {"changed": False, "stdout": ""},
        "rocm_result": {},
        "__rocm_plan": {},
        "web_server_port": 80,
        "ollama_port": 11434,
    }
    assert misspelt(variables, KNOWN, PREFIXES) == {}
