---
- name: Note how the build would come
  ansible.builtin.set_fact:
    __gfxfleet_foreseen: "{{ __gfxfleet_foreseen | default([]) + [__build_foreseen] }}"

- name: Say how the build would come
  ansible.builtin.debug:
    msg: "{{ __build_foreseen }}"
  changed_when: true
