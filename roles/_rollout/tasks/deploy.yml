---
- name: Deploy the services
  ansible.builtin.include_role:
    name: gfxfleet.rocm.{{ __rollout_role }}
    tasks_from: deploy
  loop: "{{ __rollout_roles }}"
  loop_control:
    loop_var: __rollout_role
