"""The proof against a stand-in server, for answers that a real one on the CPU never gives."""

import json

import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils._errors import FleetError
from ansible_collections.gfxfleet.rocm.plugins.module_utils._service import proof
from ansible_collections.gfxfleet.rocm.plugins.module_utils._service.client import Client
from ansible_collections.gfxfleet.rocm.plugins.module_utils._service.engines import llama_proof

from tests.fixtures.web import serving

HOST = {"kind": "host", "name": "Host", "model": 200 << 20}


def prove(chat, device="cpu", devices=(), context=4096, key=""):
    loaded = {"event": "status_change", "data": {"status": "loaded", "memory": {"devices": list(devices)}}}
    routes = {
        "/tokenize": lambda request: {"tokens": request.body["content"].split()},
        "/props": {"default_generation_settings": {"n_ctx": context}},
        "/completion": {"timings": {"predicted_per_second": 50}},
        "/models/sse": f"data: {json.dumps(loaded)}\n\n".encode(),
        "/v1/chat/completions": lambda request: {
            "choices": [chat(request.body["max_tokens"])],
            "usage": {"prompt_tokens": len(request.body["messages"][0]["content"].split())},
        },
    }
    with serving(routes) as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr(proof, "client_of", lambda unit, instance: Client("127.0.0.1", server.server_port, key))
        instance = {"engine": "llama", "kind": "chat", "proof": {}, "device": device}
        return proof.prove({"unit": "llama-server-x", "instance": instance})


def says(text):
    return lambda budget: {"message": {"content": text}, "finish_reason": "stop"}


def test_a_reasoning_model_gets_room_to_think():
    def thinks(budget):
        done = budget > 500
        message = {"content": "PARIS" if done else None, "reasoning_content": "Let me see."}
        return {"message": message, "finish_reason": "stop" if done else "length"}

    assert prove(thinks)["prompt_tokens"] > 512


@pytest.mark.parametrize("nonsense", ["GGGGGGGG", "", None])
def test_nonsense_fails(nonsense):
    with pytest.raises(FleetError, match="lacks 'Paris'"):
        prove(says(nonsense))


def test_the_gpu_must_hold_weights():
    gpu = {"kind": "device", "name": "ROCm0", "model": 4 << 30}
    found = prove(says("Paris"), "gpu", [gpu, HOST])
    assert (found["device"], found["evidence"]) == ("ROCm0", "the server reports 4.0 GiB of weights there")
    for devices in ([HOST], [{**gpu, "model": 0}, HOST], [{**gpu, "name": "Vulkan0"}]):
        with pytest.raises(FleetError, match="none are on the GPU"):
            prove(says("Paris"), "gpu", devices)


def test_an_older_revisions_log_is_read_and_pinned_memory_is_no_gpu():
    log = "load_tensors:   ROCm0 model buffer size =  4.00 MiB\nload_tensors: ROCm_Host model buffer size = 1.00 MiB"
    assert llama_proof.buffers_in(log) == {"ROCm0": 4 << 20, "CPU": 1 << 20}


def test_a_server_that_takes_any_key_fails():
    with pytest.raises(FleetError, match="HTTP 200 to a request with a wrong key"):
        prove(says("Paris"), key="right")


def test_a_small_context_is_named():
    with pytest.raises(FleetError, match="Raise context_size"):
        prove(says("Paris"), context=512)


def test_the_speed_gate():
    before = {"speed": 100, "speed_unit": "tokens/s"}
    proof.check_speed({**before, "speed": 90}, before, 0.9)
    proof.check_speed({"speed": 1, "speed_unit": "requests/s"}, before, 0.9)
    with pytest.raises(FleetError, match="89 tokens/s against 100"):
        proof.check_speed({**before, "speed": 89}, before, 0.9)
