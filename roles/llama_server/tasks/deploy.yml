---
- name: Get the images
  ansible.builtin.include_role:
    name: gfxfleet.rocm.gpu_containers
    tasks_from: services
  vars:
    __gpu_containers_services: "{{ __llama_server_started | rejectattr('runtime', '==', 'native') | list }}"
    __gpu_containers_recipes:
      llama: {role: llama_cpp, tasks: source}
  when: __llama_server_started | rejectattr('runtime', '==', 'native') | list | length > 0

- name: Get llama.cpp
  ansible.builtin.include_role:
    name: gfxfleet.rocm.llama_cpp
  when: __llama_server_native and not __gfxfleet_builds_wait

- name: Deploy the instances
  ansible.builtin.include_role:
    name: gfxfleet.rocm._service
  vars:
    __service_wanted: "{{ __llama_server_wanted }}"
    __service_programs: "{{ __llama_server_programs | combine(__gfxfleet_container_programs | default({})) }}"
    __llama_server_programs:
      llama: "{{ llama_cpp_result | default({}) | combine({'file': 'bin/llama-server'}) }}"
