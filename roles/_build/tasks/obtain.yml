---
- name: Install what the build runs on
  ansible.builtin.include_tasks: packages.yml
  vars:
    __build_wanted: "{{ __build }}"
  when: __build.packages | length > 0

- name: Get one archive for all the hosts that lack it
  when: inventory_hostname == __build_leader and not __build.cached
  block:
    - name: Compile
      ansible.builtin.include_tasks: compile.yml
      when: not __build_holder

    - name: Collect the archive on the controller
      gfxfleet.rocm._build:
        step: collect
        build: "{{ __build }}"
        shared: "{{ __gfxfleet_shared }}"
      delegate_to: "{{ __build_holder or __build_maker }}"

- name: Deliver the archive
  gfxfleet.rocm._build:
    step: deliver
    build: "{{ __build }}"
    shared: "{{ __gfxfleet_shared }}"
  when: __build.cached or __build_holder | length > 0 or inventory_hostname != __build_maker

- name: Take the build into use
  ansible.builtin.import_tasks: look.yml
