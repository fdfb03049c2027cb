---
# As site, but all or nothing: no host is switched unless every host could be planned and staged, every change waits
# for the canary, and a host that fails one proof returns to all that it ran before.
- name: Upgrade
  ansible.builtin.import_playbook: parts/provision.yml
  vars:
    __gfxfleet_upgrade: true
