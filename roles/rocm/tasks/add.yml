---
- name: Change the host
  ansible.builtin.import_tasks: change.yml

- name: Prove the installation
  ansible.builtin.include_tasks: prove.yml
  when: __rocm_review.unproven

- name: Bring the result up to date
  ansible.builtin.set_fact:
    rocm_result: "{{ rocm_result | default(__rocm_review.result) | combine({'kernel_check': __rocm_review.result.kernel_check}) }}"
