---
- name: Stage
  ansible.builtin.import_tasks: stage.yml

- name: Change the services
  ansible.builtin.include_tasks: "{{ 'foresee.yml' if __gfxfleet_dry else 'switch.yml' }}"
  when: not __gfxfleet_staging | default(false) and __service_due | length > 0
