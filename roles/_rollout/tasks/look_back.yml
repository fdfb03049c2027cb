---
- name: See what serves
  gfxfleet.rocm._status:
  register: __rollout_status

- name: Find the previous deployments
  gfxfleet.rocm._service:
    step: returns
    units: "{{ gfxfleet_rollback_services }}"
    shared: "{{ __gfxfleet_shared }}"
  register: __rollout_returns
  changed_when: ansible_check_mode and __rollout_returns.units | default([]) | length > 0

- name: Note how things stand
  ansible.builtin.set_fact:
    __gfxfleet_before: "{{ __rollout_status.services }}"
    __gfxfleet_outcome: >-
      {{ 'nothing to roll back' if not __rollout_returns.units and not __rollout_status.drained
         else 'would change' if ansible_check_mode else 'waiting' }}

- name: Queue the host for its turn
  ansible.builtin.include_tasks: queue.yml
  when: __gfxfleet_outcome == 'waiting'
