---
- name: Add the required components
  ansible.builtin.import_tasks: main.yml
