---
- name: Refuse a package that would bring a second ROCm
  ansible.builtin.fail:
    msg: >-
      llama_cpp_method is package, which runs on the distribution's ROCm, and this host uses AMD's in
      {{ ansible_facts.rocm.prefix }}. Set llama_cpp_method to source.
  when: ansible_facts.rocm.prefix not in [none, '/usr']

- name: Look for the packages
  gfxfleet.rocm._build:
    step: lacks
    packages: "{{ __llama_cpp_packages }}"
    shared: "{{ __gfxfleet_shared }}"
  register: __llama_cpp_lacking

- name: Install the packages
  ansible.builtin.include_role:
    name: gfxfleet.rocm._build
    tasks_from: packages
  vars:
    __build_wanted: "{{ __llama_cpp_lacking }}"
  when: __llama_cpp_lacking.packages | length > 0

- name: Publish the result
  ansible.builtin.set_fact:
    llama_cpp_result:
      build: null
      prefix: /usr
