---
- name: Check the services' settings
  ansible.builtin.include_role:
    name: gfxfleet.rocm.{{ __rollout_role }}
    tasks_from: plan
  loop: "{{ __rollout_roles }}"
  loop_control:
    loop_var: __rollout_role

- name: Plan ROCm
  ansible.builtin.import_role:
    name: gfxfleet.rocm.rocm
    tasks_from: plan
  vars:
    rocm_components: "{{ __rollout_components }}"

- name: Note how things stand
  ansible.builtin.set_fact:
    __gfxfleet_before: "{{ __rollout_services | map(attribute='deployed') | select | list }}"
    __gfxfleet_rocm_before: "{{ ansible_facts.rocm.version }}"
