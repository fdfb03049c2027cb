---
- name: Pull and read the image, or the one to build on
  gfxfleet.rocm._containers:
    step: obtain
    service: "{{ __gpu_containers_service }}"
    base_image: "{{ gpu_containers_base_image }}"
    shared: "{{ __gfxfleet_shared }}"
  register: __gpu_containers_obtained

- name: Start from that image
  ansible.builtin.set_fact:
    __gfxfleet_image: "{{ __gpu_containers_obtained.image }}"

- name: Build on it, by the recipes of a native service
  ansible.builtin.include_role:
    name: gfxfleet.rocm.{{ __gpu_containers_recipes[__gpu_containers_service.engine].role }}
    tasks_from: "{{ __gpu_containers_recipes[__gpu_containers_service.engine].tasks }}"
  vars:
    __gfxfleet_in_image: true
  when: not __gpu_containers_service.image_name

- name: Find the program in the image
  gfxfleet.rocm._containers:
    step: program
    service: "{{ __gpu_containers_service }}"
    image: "{{ __gfxfleet_image }}"
    shared: "{{ __gfxfleet_shared }}"
  register: __gpu_containers_found

- name: Keep the program
  ansible.builtin.set_fact:
    __gfxfleet_container_programs: >-
      {{ __gfxfleet_container_programs | default({}) | combine({__gpu_containers_service.unit: __gpu_containers_found.program}) }}
    __gfxfleet_foreseen: "{{ __gfxfleet_foreseen | default([]) + [__gpu_containers_found.outlook] }}"
