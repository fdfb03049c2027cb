---
- name: Read the inventory's instances
  ansible.builtin.include_role:
    name: gfxfleet.rocm.{{ __rollout_role }}
    tasks_from: plan
  loop: "{{ __rollout_roles }}"
  loop_control:
    loop_var: __rollout_role

- name: Run the proofs
  gfxfleet.rocm._status:
    prove: true
    expected: "{{ __rollout_services | selectattr('state', '==', 'started') | map(attribute='unit') | list }}"
  register: __rollout_verified

- name: The proofs
  ansible.builtin.debug:
    msg: "{{ __rollout_verified | gfxfleet.rocm._verdict(ansible_facts) }}"

- name: Run the test kernel
  ansible.builtin.include_role:
    name: gfxfleet.rocm.rocm
    tasks_from: verify
  when: ansible_facts.rocm.compiler is not none and __rollout_verified.problems | length == 0

- name: Fail on what did not pass
  ansible.builtin.fail:
    msg: "{{ __rollout_problems | join('\n') }}"
  vars:
    __rollout_problems: >-
      {{ __rollout_verified.problems
         + (['ROCm is not installed. Run site.'] if __rollout_components and not ansible_facts.rocm.version else []) }}
  when: __rollout_problems | length > 0
