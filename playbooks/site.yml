---
# Takes every host to the state that the inventory describes. Restarts of running services roll, as in upgrade.
- name: Provision
  ansible.builtin.import_playbook: parts/provision.yml
  vars:
    __gfxfleet_upgrade: false
