---
- name: Change ROCm in place, and reboot if that is needed and allowed
  ansible.builtin.include_role:
    name: gfxfleet.rocm.rocm
  vars:
    rocm_components: "{{ __rollout_components }}"
  when: __rollout_rocm_due

- name: Switch
  ansible.builtin.import_tasks: deploy.yml

- name: Note the change
  ansible.builtin.set_fact:
    __gfxfleet_outcome: "{{ 'would change' if ansible_check_mode else 'changed' }}"
