---
- name: Get the one Python that speaches runs on
  ansible.builtin.include_role:
    name: gfxfleet.rocm._build
  vars:
    __build_order: "{{ __whisper_server_python_order }}"

- name: Keep that Python's name
  ansible.builtin.set_fact:
    __whisper_server_python: "{{ __build.name }}"

- name: Get CTranslate2 for that Python
  ansible.builtin.include_role:
    name: gfxfleet.rocm.ctranslate2
  vars:
    __ctranslate2_for:
      recipe: ctranslate2_speaches_wheel
      version: "3.12"
      uses:
        python: "{{ __whisper_server_python }}"

- name: Build the environment of speaches
  ansible.builtin.include_role:
    name: gfxfleet.rocm._build
  vars:
    __build_order: "{{ __whisper_server_speaches_order }}"

- name: Keep the environment's name
  ansible.builtin.set_fact:
    __whisper_server_speaches:
      build: "{{ __build.name }}"
      prefix: "{{ __build.prefix | default('') }}"
