---
- name: Take back the host's other services
  block:
    - name: Find what this run switched
      gfxfleet.rocm._service:
        step: returns
        this_run: true
        shared: "{{ __gfxfleet_shared }}"
      register: __rollout_returns

    - name: Roll it back
      ansible.builtin.import_tasks: return.yml
  rescue:
    - name: Say that the host keeps what it had proven
      ansible.builtin.debug:
        msg: The services that had passed their proofs stay on the new deployment.
  always:
    - name: Keep the host marked as failed
      ansible.builtin.set_fact:
        __gfxfleet_outcome: failed
