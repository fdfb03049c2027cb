---
- name: Compile a small kernel, and run it if the runtime sees a GPU
  gfxfleet.rocm._rocm_kernel_check:
    program: "{{ lookup('ansible.builtin.file', 'vector_square.hip') }}"
    toolchain: "{{ __rocm_review.toolchain }}"
  register: __rocm_checked
  when: __rocm_review.check_due

- name: Record the active ROCm
  gfxfleet.rocm._rocm_record:
    changes: "{{ __rocm_review.remember | combine(__rocm_outcome) }}"
  vars:
    __rocm_outcome: "{{ {} if __rocm_checked is skipped else {'kernel_check': __rocm_checked.kernel_check} }}"

- name: Point login shells at it
  ansible.builtin.copy:
    dest: /etc/profile.d/gfxfleet-rocm.sh
    content: "{{ __rocm_review.profile }}"
    mode: "0644"
  when: __rocm_review.profile is not none

- name: Detect ROCm again
  gfxfleet.rocm.rocm_facts:

- name: Survey the host again
  ansible.builtin.import_tasks: survey.yml
