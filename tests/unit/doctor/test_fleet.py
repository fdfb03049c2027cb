import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils._errors import FleetError
from ansible_collections.gfxfleet.rocm.plugins.plugin_utils._report import fleet, inputs, text


def record(gfx="gfx1100", gpus=1, kernel="6.17", rocm="7.2.4", build=None, findings=()):
    summary = {"system": "Ubuntu", "kernel": kernel, "rocm": rocm}
    summary["gpus"] = [{"name": "Card", "gfx": gfx, "usable": True}] * gpus
    summary["builds"] = [{"name": "llama_cpp", "version": build}] if build else []
    return fleet.host_record({"findings": list(findings), "checks_not_run": []}, summary)


def drift(*records):
    hosts = fleet.document(dict(zip("abcdefg", records)), "now")["hosts"]
    return {host["name"]: [tuple(one.values()) for one in host["drift"]] for host in hosts if host["drift"]}


def test_a_host_drifts_from_the_majority():
    assert drift(record(), record(), record(kernel="6.8", rocm=None)) == {
        "c": [("kernel", "6.8", "6.17"), ("ROCm", "none", "7.2.4")]
    }


def test_without_a_majority_nobody_drifts():
    assert drift(record(), record(kernel="6.8")) == {}


def test_each_kind_of_gpu_has_its_own_majority():
    instinct = record("gfx942", 8, rocm="10.2.0")
    assert drift(*[record()] * 4, instinct, instinct, record("gfx942", 7, rocm="10.2.0")) == {
        "g": [("usable GPUs", "7", "8")]
    }


def test_a_host_with_few_peers_is_compared_with_all_but_not_in_its_gpus():
    assert drift(*[record()] * 3, record("gfx942", 8, kernel="6.8")) == {"d": [("kernel", "6.8", "6.17")]}


def test_a_build_is_compared_among_the_hosts_that_have_it():
    assert drift(*[record()] * 4, record(build="a"), record(build="a"), record(build="b")) == {
        "g": [("llama_cpp", "b", "a")]
    }


def test_a_host_that_gave_no_answer_comes_first_and_does_not_drift():
    lost = fleet.host_record({"unreachable": True, "msg": "Connection refused"}, {"skipped": True})
    first = fleet.document({"a": record(), "b": record(), "c": lost}, "now")["hosts"][0]
    assert (first["name"], first["status"], first["drift"]) == ("c", "not examined", [])
    assert text.render(lost) == "NOT EXAMINED: Connection refused"


def test_a_failed_summary_is_a_check_not_run():
    found = fleet.host_record({"findings": [], "checks_not_run": []}, {"failed": True, "msg": "It broke."})
    assert found["checks_not_run"] == [{"id": "summary", "reason": "It broke."}]


def test_a_hosts_text_cannot_steer_the_terminal():
    finding = {"id": "a", "severity": "error", "title": "T", "evidence": "\x1b[2Jx", "cause": "c", "fix": "f"}
    printed = text.render(record(gpus=2, findings=[{**finding, "symptoms": []}]))
    assert printed.startswith("ERROR: 2 \N{MULTIPLICATION SIGN} Card (gfx1100); ROCm 7.2.4\n[error] T (a)")
    assert "\x1b" not in printed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_log_file_past_the_limit_is_refused_on_the_controller(tmp_path, encoding):
    (tmp_path / "log").write_text("x" * inputs.MAX_CHARACTERS, encoding)
    assert len(inputs.log("", str(tmp_path / "log"))) == inputs.MAX_CHARACTERS
    (tmp_path / "log").write_text("x" * (inputs.MAX_CHARACTERS + 1), encoding)
    with pytest.raises(FleetError, match="more than 1048576 characters"):
        inputs.log("", str(tmp_path / "log"))
