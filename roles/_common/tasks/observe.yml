---
- name: Read the platform
  ansible.builtin.setup:
    gather_subset: ["!all"]

- name: Detect the GPUs
  gfxfleet.rocm.gpu_facts:

- name: Detect ROCm
  gfxfleet.rocm.rocm_facts:

- name: Remember that the host was observed
  ansible.builtin.set_fact:
    __gfxfleet_observed: true
