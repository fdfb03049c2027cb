---
- name: Get llama.cpp
  ansible.builtin.include_role:
    name: gfxfleet.rocm.llama_cpp
  when: __llama_server_native and not __gfxfleet_builds_wait

- name: Deploy the instances
  ansible.builtin.include_role:
    name: gfxfleet.rocm._service
  vars:
    __service_wanted: "{{ __llama_server_wanted }}"
    __service_programs:
      llama: "{{ llama_cpp_result | default({}) | combine({'file': 'bin/llama-server'}) }}"
