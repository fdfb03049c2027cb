---
- name: Set up or remove the containers' access to the GPUs
  ansible.builtin.include_tasks: "{{ gpu_containers_state }}.yml"
