---
- name: Check the instances
  ansible.builtin.import_role:
    name: gfxfleet.rocm._service
    tasks_from: survey
  vars:
    __service_wanted: "{{ __llama_server_wanted }}"
