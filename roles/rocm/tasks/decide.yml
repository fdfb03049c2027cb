---
- name: Survey the host, once in a run
  ansible.builtin.include_tasks: survey.yml
  when: __rocm_survey is not defined

- name: Choose ROCm and plan the steps
  ansible.builtin.set_fact:
    __rocm_plan: >-
      {{ __rocm_survey.host | gfxfleet.rocm._rocm_plan(ansible_facts.amdgpu, ansible_facts.rocm, __rocm_variables, __rocm_goal) }}

- name: Refuse what cannot work
  ansible.builtin.fail:
    msg: "{{ __rocm_plan.refusal }}"
  when: __rocm_plan.refusal is defined
