---
- name: Try the active ROCm
  vars:
    __rocm_goal: verify
  block:
    - name: Decide
      ansible.builtin.import_tasks: decide.yml

    - name: Compile a small kernel, and run it if the runtime sees a GPU
      gfxfleet.rocm._rocm_kernel_check:
        program: "{{ lookup('ansible.builtin.file', 'vector_square.hip') }}"
        toolchain: "{{ __rocm_review.toolchain }}"
      register: __rocm_checked
      when: __rocm_review.toolchain is not none

    - name: Say whether the kernel ran
      ansible.builtin.debug:
        msg: "{{ __rocm_checked.kernel_check.detail }}"
      when: __rocm_checked is not skipped
