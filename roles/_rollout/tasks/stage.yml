---
- name: Install ROCm, or fetch the packages of a change in place
  ansible.builtin.include_role:
    name: gfxfleet.rocm.rocm
    tasks_from: stage
  vars:
    rocm_components: "{{ __rollout_components }}"

- name: Grant access to the GPUs
  ansible.builtin.import_role:
    name: gfxfleet.rocm.gpu_access

- name: Grant it to the operator's own containers
  ansible.builtin.include_role:
    name: gfxfleet.rocm.gpu_containers
  when: __rollout_containers | length > 0

- name: Build and fetch
  ansible.builtin.import_tasks: deploy.yml
  vars:
    __gfxfleet_staging: true

# With site, a host whose clients would notice nothing has no turn to wait for.
- name: Decide when the host changes
  ansible.builtin.set_fact:
    __gfxfleet_outcome: >-
      {{ 'unchanged' if not __rollout_due
         else 'waiting' if not ansible_check_mode and (__gfxfleet_upgrade or __rollout_disturbs) else 'changing' }}

- name: Change the host now
  ansible.builtin.include_tasks: change.yml
  when: __gfxfleet_outcome == 'changing'

- name: Queue the host for its turn
  ansible.builtin.include_tasks: queue.yml
  when: __gfxfleet_outcome == 'waiting'
