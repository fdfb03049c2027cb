---
# The service roles' entry. It takes __gpu_containers_services, from their survey, and __gpu_containers_recipes, the role
# and task file that build each engine. It adds each service's program to __gfxfleet_container_programs.
- name: Get the engines ready
  ansible.builtin.import_tasks: engines.yml
  vars:
    __gpu_containers_engines: "{{ __gpu_containers_services | map(attribute='runtime') | unique | list }}"
    __gpu_containers_users: []

- name: Get each service's image
  ansible.builtin.include_tasks: image.yml
  loop: "{{ __gpu_containers_services }}"
  loop_control:
    loop_var: __gpu_containers_service
    label: "{{ __gpu_containers_service.unit }}"
