---
- name: Decide
  ansible.builtin.import_tasks: decide.yml

- name: Change the host
  ansible.builtin.include_tasks: change.yml
  when: __rocm_plan.changes

- name: Reboot
  ansible.builtin.include_tasks: reboot.yml
  when: __rocm_goal == 'main' and __rocm_review.reboot_now | length > 0

- name: Prove the installation and make it the active one
  ansible.builtin.include_tasks: prove.yml
  when: __rocm_review.unproven

- name: Publish the result
  ansible.builtin.set_fact:
    rocm_result: "{{ __rocm_review.result }}"

- name: Say what needs attention
  ansible.builtin.debug:
    msg: "{{ __rocm_review.warnings }}"
  when: __rocm_review.warnings | length > 0
