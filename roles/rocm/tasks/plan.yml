---
- name: Publish the plan
  ansible.builtin.set_fact:
    rocm_result:
      source: distro
      version: "{{ ansible_facts.rocm.version }}"
      reasons: [The distribution packages ROCm.]
      install: "{{ [] if ansible_facts.rocm.version else __rocm_packages }}"
      remove: []
      in_place: false
      reboot_pending: false
      kernel_check: not run
