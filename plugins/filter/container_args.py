"""Filter: the arguments that give a container this host's GPUs."""

from __future__ import annotations

DOCUMENTATION = """
name: container_args
short_description: Arguments that give a Docker or Podman container the host's AMD GPUs
version_added: 0.1.0
description:
  - Gives the devices, the groups and the planned environment as arguments for C(docker run) or C(podman run).
  - Groups are the numbers that own the device nodes on this host. A name would be looked up in the image, where it
    is missing or has another number.
  - The container gets every render node, and the environment selects among them. That is not a security boundary.
positional: engine
options:
  _input:
    description: The facts C(ansible_facts.amdgpu), from M(gfxfleet.rocm.gpu_facts).
    type: dict
    required: true
  engine:
    description: The program that gets the arguments.
    type: str
    choices: [docker, podman]
    default: docker
  rootless:
    description:
      - Whether an ordinary user runs the engine.
      - That user must be in the variable C(gpu_containers_rootless_users) of the role C(gpu_containers).
    type: bool
    default: false
  rocm:
    description:
      - The C(version) and C(blas_targets) of the ROCm in the image, as for P(gfxfleet.rocm.gpu_plan#filter).
      - They decide whether a GPU needs an override. The host's own ROCm plays no part in a container.
    type: dict
  gpus:
    description: Which GPUs to use, as for P(gfxfleet.rocm.gpu_plan#filter).
    type: raw
    default: auto
  hsa_override:
    description: The override of the GPUs' target, as for P(gfxfleet.rocm.gpu_plan#filter).
    type: raw
    default: auto
seealso:
  - plugin: gfxfleet.rocm.gpu_plan
    plugin_type: filter
"""

EXAMPLES = """
- name: Detect the GPUs
  gfxfleet.rocm.gpu_facts:

- name: List the GPUs from inside a container
  ansible.builtin.command:
    argv: "{{ ['docker', 'run', '--rm'] + gpu + ['docker.io/rocm/dev-ubuntu-24.04:7.2.4', 'rocminfo'] }}"
  vars:
    gpu: "{{ ansible_facts.amdgpu | gfxfleet.rocm.container_args }}"

- name: Print a line for rootless Podman and the second GPU
  ansible.builtin.debug:
    msg: "podman run {{ gpu | join(' ') }}"
  vars:
    gpu: "{{ ansible_facts.amdgpu | gfxfleet.rocm.container_args('podman', rootless=true, gpus=1) }}"
"""

RETURN = """
_value:
  description: The arguments, one word each.
  type: list
  elements: str
  sample: [--device=/dev/kfd, --device=/dev/dri, --group-add=991, --env=ROCR_VISIBLE_DEVICES=GPU-2250f807caf2231a]
"""

from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError
from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._containers.options import planned_options
from ..module_utils._errors import FleetError


def container_args(
    amdgpu: Any,
    engine: object = "docker",
    rootless: object = False,
    rocm: Any = None,
    gpus: Any = "auto",
    hsa_override: Any = "auto",
) -> list[str]:
    if not isinstance(amdgpu, Mapping) or not {"gpus", "device_gids"} <= amdgpu.keys():
        raise AnsibleFilterError("container_args takes ansible_facts.amdgpu. Run gfxfleet.rocm.gpu_facts first.")
    try:
        is_rootless = boolean(rootless)
    except TypeError:
        raise AnsibleFilterError(f"rootless is {rootless!r}. It must be true or false.") from None
    try:
        return planned_options(amdgpu, str(engine).strip().lower(), is_rootless, rocm, gpus, hsa_override).arguments()
    except FleetError as error:
        raise AnsibleFilterError(str(error)) from None


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"container_args": container_args}
