---
- name: Get CTranslate2
  ansible.builtin.include_role:
    name: gfxfleet.rocm.ctranslate2

- name: Build the application's environment
  ansible.builtin.include_role:
    name: gfxfleet.rocm._build
  vars:
    __build_order: "{{ __whisper_server_faster_whisper_order }}"

- name: Keep the environment's name
  ansible.builtin.set_fact:
    __whisper_server_faster_whisper:
      build: "{{ __build.name }}"
      prefix: "{{ __build.prefix | default('') }}"
