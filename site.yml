---
- name: Provision the inventory
  ansible.builtin.import_playbook: gfxfleet.rocm.site
