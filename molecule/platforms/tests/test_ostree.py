"""An image-based host. rpm-ostree itself is a stand-in here."""

HOST = "bazzite"


def test_without_a_request_it_points_to_containers(machine):
    machine.play(rocm_components=["blas"]).failed_with("runtime: podman", "rocm_ostree_layering")
    assert machine.packages() == {}


def test_layered_packages_count_after_the_reboot(machine):
    wanted = {"rocm_components": ["blas"], "rocm_ostree_layering": True}
    run = machine.settles(**wanted)
    assert (run.result["reboot_pending"], run.active) == (True, None)
    run = machine.role(**wanted, rocm_reboot=True)
    assert (run.result["reboot_pending"], run.active) == (False, "/usr")


def test_removal_takes_the_layer_off(machine):
    assert machine.role(rocm_state="absent").result["reboot_pending"]
    assert machine.sh("cat /var/lib/standin/layered") == ""
