---
- name: Refuse two origins for one wheel
  ansible.builtin.fail:
    msg: ctranslate2_wheel is set, and ctranslate2_method is pypi. Remove one of them.
  when: ctranslate2_wheel | length > 0 and not __ctranslate2_on_rocm

- name: Refuse a mirror that would go unused
  ansible.builtin.fail:
    msg: >-
      ctranslate2_submodules has {{ ctranslate2_submodules | reject('match', 'third_party/') | join(', ') }}.
      Name each submodule by its path, such as third_party/spdlog.
  when: ctranslate2_submodules | reject('match', 'third_party/') | list | length > 0

- name: Add the parts of ROCm that CTranslate2 runs on
  ansible.builtin.include_role:
    name: gfxfleet.rocm.rocm
    tasks_from: require
  vars:
    rocm_required_components: "{{ ['runtime'] + __ctranslate2_components }}"
  when: __ctranslate2_on_rocm

- name: Build the library
  ansible.builtin.include_role:
    name: gfxfleet.rocm._build
  vars:
    __build_order: "{{ __ctranslate2_library_order }}"
    __build_components: "{{ ['hip_dev'] + __ctranslate2_components }}"
  when: __ctranslate2_compiled

- name: Keep the library's name
  ansible.builtin.set_fact:
    __ctranslate2_library: "{{ __build if __ctranslate2_compiled else {} }}"

- name: Build the wheel
  ansible.builtin.include_role:
    name: gfxfleet.rocm._build
  vars:
    __build_order: "{{ __ctranslate2_wheel_order }}"

- name: Publish the result
  ansible.builtin.set_fact:
    ctranslate2_result:
      build: "{{ __build.name }}"
      wheel_dir: "{{ __build.prefix | default('') }}"
      python: "{{ __build.inputs.python | default('auto') }}"
      prefix: "{{ __ctranslate2_library.prefix | default(none) }}"
