---
- name: Return to the previous deployment
  gfxfleet.rocm._service:
    step: roll_back
    unit: "{{ __rollout_unit }}"
    shared: "{{ __gfxfleet_shared }}"
  loop: "{{ __rollout_returns.units }}"
  loop_control:
    loop_var: __rollout_unit

- name: Note the return
  ansible.builtin.set_fact:
    __gfxfleet_outcome: rolled back
