---
# Runs every service's proof again. It changes nothing.
- name: Check the inventory
  ansible.builtin.import_playbook: parts/inventory.yml

- name: Verify
  hosts: "~^(gpu|llama|whisper)_hosts$"
  become: true
  gather_facts: false
  tasks:
    - name: Prove
      ansible.builtin.import_role:
        name: gfxfleet.rocm._rollout
        tasks_from: verify
