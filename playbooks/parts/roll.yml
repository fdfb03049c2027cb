---
- name: Change one canary, then the rest in batches
  hosts: "{{ groups.gfxfleet_queue | default('!all') }}"
  become: true
  gather_facts: false
  # A play sees no inventory variables of its own, so the batch size is read from a host's.
  serial:
    - 1
    - "{{ hostvars[groups.gfxfleet_queue[0]].gfxfleet_batch | default('25%') | string | trim if 'gfxfleet_queue' in groups else 1 }}"
  tasks:
    - name: Take turns
      ansible.builtin.import_role:
        name: gfxfleet.rocm._rollout
        tasks_from: turn

- name: Sum up
  hosts: "~^(gpu|llama|whisper)_hosts$"
  become: true
  gather_facts: false
  tasks:
    - name: Remove unused downloads
      ansible.builtin.include_role:
        name: gfxfleet.rocm._rollout
        tasks_from: tidy
      when: gfxfleet_prune_downloads | bool and __gfxfleet_outcome in ['changed', 'would change', 'unchanged']

    - name: Report
      ansible.builtin.import_role:
        name: gfxfleet.rocm._rollout
        tasks_from: summary
