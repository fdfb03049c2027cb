"""Debian's real packages and compiler, which were on the host before the role came."""

HOST = "sid"


def test_the_kernel_was_compiled_and_the_result_says_that_it_did_not_run(machine):
    result = machine.role().result
    assert (result["source"], result["install"], result["kernel_check"]) == ("distro", [], "compiled")
    assert "compiled for gfx1030, gfx1100. It was not run: the runtime sees no GPU" in " ".join(result["reasons"])


def test_verify_repeats_the_check_and_fails_on_a_broken_compiler(machine):
    header = "/usr/include/hip/hip_runtime.h"
    machine.sh(f"mv {header} /root")
    machine.lab.play("verify", f"--limit={HOST}").failed_with("cannot build a small HIP program", "hip_runtime.h")
    machine.sh(f"mv /root/hip_runtime.h {header}")


def test_removal_leaves_what_the_role_did_not_add(machine):
    before = machine.packages()
    assert machine.role(rocm_state="absent").active == "/usr"
    assert machine.state() == (before, set(), "")
