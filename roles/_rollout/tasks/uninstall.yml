---
- name: Remove the ROCm packages and repositories that the role added
  ansible.builtin.include_role:
    name: gfxfleet.rocm.rocm
  vars:
    rocm_state: absent

- name: Remove the services, the builds and their account
  gfxfleet.rocm._clean:
    everything: true
    downloads: "{{ gfxfleet_remove_models }}"
