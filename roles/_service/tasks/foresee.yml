---
- name: Say what would change
  ansible.builtin.debug:
    msg: "{{ __service_due | map('gfxfleet.rocm._intention') | list }}"
  changed_when: true
