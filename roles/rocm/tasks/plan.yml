---
- name: Say what would be done
  vars:
    __rocm_goal: plan
  block:
    - name: Decide
      ansible.builtin.import_tasks: decide.yml

    - name: Publish the plan
      ansible.builtin.set_fact:
        rocm_result: "{{ __rocm_review.result }}"
