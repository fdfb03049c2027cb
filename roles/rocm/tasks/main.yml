---
- name: Bring ROCm to the wanted state
  ansible.builtin.import_tasks: run.yml
  vars:
    __rocm_goal: main
