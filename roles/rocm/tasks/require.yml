---
- name: Add what another role needs to the active ROCm
  when: not __gfxfleet_in_image | default(false) # An image brings its own.
  vars:
    __rocm_goal: require
  block:
    - name: Decide
      ansible.builtin.import_tasks: decide.yml

    - name: Add the missing components and prove them
      ansible.builtin.include_tasks: "{{ __rocm_step }}"
      loop: [change.yml, prove.yml]
      loop_control:
        loop_var: __rocm_step
      when: __rocm_plan.changes and not __gfxfleet_planning | default(false)

    - name: Bring the result up to date
      ansible.builtin.set_fact:
        rocm_result: "{{ rocm_result | default(__rocm_review.result) | combine({'kernel_check': __rocm_review.result.kernel_check}) }}"
      when: __rocm_plan.changes
