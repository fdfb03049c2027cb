import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils._errors import FleetError
from ansible_collections.gfxfleet.rocm.plugins.module_utils._gpu.detect import detect
from ansible_collections.gfxfleet.rocm.plugins.module_utils._service import fit
from ansible_collections.gfxfleet.rocm.plugins.module_utils._service.holders import Holder, holders

from tests.fixtures.machines import GIB, NODES, Card, Machine


def claim(name, gibibytes, *nodes):
    return fit.Claim(name, frozenset(nodes), gibibytes * GIB)


@pytest.fixture
def two_cards(tmp_path):
    return detect(Machine(tmp_path, "gfx1100", "gfx1100").root)["gpus"]


def test_instances_on_one_card_add_up(two_cards):
    fit.check([claim("a", 15, 1), claim("b", 15, 2), claim("both", 17, 1, 2)], [], two_cards)
    with pytest.raises(FleetError, match=r"can hold 24.0 GiB, and 30.0 GiB is needed \(a 15.0 GiB, b 15.0 GiB\)"):
        fit.check([claim("a", 15, 1), claim("b", 15, 1)], [], two_cards)


def test_another_program_counts_only_on_its_own_card(two_cards):
    fit.check([claim("a", 15, 1)], [claim("ollama", 20, 2)], two_cards)
    with pytest.raises(FleetError, match=r"ollama 20.0 GiB"):
        fit.check([claim("a", 15, 1)], [claim("ollama", 20, 1)], two_cards)


def test_an_apu_is_told_the_gtt_size(tmp_path):
    gpus = detect(Machine(tmp_path, Card("gfx1151", gtt=62 * GIB)).root)["gpus"]
    fit.check([claim("a", 60, 1)], [], gpus)
    with pytest.raises(FleetError, match=r"needs 92 GiB of it \(ttm.pages_limit=24117248\). Set rocm_gtt_gib"):
        fit.check([claim("a", 80, 1)], [], gpus)


def test_unknown_memory_refuses_nothing(two_cards):
    fit.check([claim("a", 500, 1)], [], [{**gpu, "vram_bytes": None} for gpu in two_cards])


def test_holders_come_from_kfd_and_a_process_that_has_ended_is_skipped(tmp_path):
    machine = Machine(tmp_path, "gfx1100").write(f"{NODES}/1/gpu_id", "4711\n")
    for pid in (900, 901):
        machine.write(f"/sys/class/kfd/kfd/proc/{pid}/vram_4711", f"{GIB}\n")
    machine.write("/proc/900/comm", "runner\n").write("/proc/900/cgroup", "0::/system.slice/ollama.service\n")
    assert list(holders(machine.root)) == [Holder("runner", "ollama", 1, GIB)]
