---
- name: Add the parts of ROCm that compiling needs
  ansible.builtin.include_role:
    name: gfxfleet.rocm.rocm
    tasks_from: require
  vars:
    rocm_required_components: "{{ __build_components }}"
  when: inventory_hostname == __build_maker and __build_components | default([]) | length > 0

- name: Check the host that compiles
  gfxfleet.rocm._build:
    step: tools
    order: "{{ __build_order }}"
    build: "{{ __build }}"
    shared: "{{ __gfxfleet_shared }}"
  delegate_to: "{{ __build_maker }}"
  register: __build_tools

- name: Install the build tools
  ansible.builtin.include_tasks:
    file: packages.yml
    apply:
      delegate_to: "{{ __build_maker }}"
  vars:
    __build_wanted: "{{ __build_tools }}"
  when: __build_tools.packages | length > 0

- name: Compile {{ __build_order.recipe }}
  gfxfleet.rocm._build:
    step: compile
    order: "{{ __build_order }}"
    build: "{{ __build }}"
    shared: "{{ __gfxfleet_shared }}"
  delegate_to: "{{ __build_maker }}"
