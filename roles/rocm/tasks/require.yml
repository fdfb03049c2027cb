---
- name: Add what another role needs to the active ROCm
  when: not __gfxfleet_in_image | default(false) # An image brings its own.
  vars:
    __rocm_goal: require
  block:
    - name: Decide
      ansible.builtin.import_tasks: decide.yml

    - name: Add the missing components
      ansible.builtin.include_tasks: add.yml
      when: __rocm_plan.changes and not __gfxfleet_planning | default(false)
