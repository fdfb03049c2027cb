---
# The service roles' entry. It takes __gpu_containers_services, from their survey, and __gpu_containers_recipes, the role
# and task file that build each engine. It adds each service's program to __gfxfleet_container_programs.
- name: Get the engines ready
  ansible.builtin.import_tasks: engines.yml
  vars:
    __gpu_containers_engines: "{{ __gpu_containers_services | map(attribute='runtime') | unique | list }}"
    __gpu_containers_users: []

# Hosts share an include, and so build at the same time, only when its loop item is the same.
- name: Get each service's image
  ansible.builtin.include_tasks: image.yml
  vars:
    __gpu_containers_service: "{{ __gpu_containers_services | selectattr('unit', '==', __gpu_containers_unit) | first }}"
  loop: "{{ __gpu_containers_services | map(attribute='unit') | list }}"
  loop_control:
    loop_var: __gpu_containers_unit
