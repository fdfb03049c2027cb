---
- name: Check the inventory
  ansible.builtin.import_playbook: inventory.yml

- name: Plan every host, then stage all that leaves its services serving
  hosts: "~^(gpu|llama|whisper)_hosts$"
  become: true
  gather_facts: false
  any_errors_fatal: "{{ __gfxfleet_upgrade }}"
  tasks:
    - name: Plan
      ansible.builtin.import_role:
        name: gfxfleet.rocm._rollout
        tasks_from: plan

    - name: Stage
      ansible.builtin.import_role:
        name: gfxfleet.rocm._rollout
        tasks_from: stage

- name: Roll the change through the fleet
  ansible.builtin.import_playbook: roll.yml
  vars:
    __rollout_work: change.yml
