---
- name: Refuse what cannot work, before any long step
  ansible.builtin.import_tasks: plan.yml

- name: Build, fetch, switch and prove
  ansible.builtin.import_tasks: deploy.yml
