---
- name: Run one entry point of the role
  hosts: gpu_hosts
  gather_facts: false
  become: true
  tasks:
    - name: Run it
      ansible.builtin.include_role:
        name: gfxfleet.rocm.rocm
        tasks_from: "{{ entry }}"

    - name: Print the outcome for the tests
      ansible.builtin.debug:
        msg: "OUTCOME:{{ {'result': rocm_result | default({}), 'active': ansible_facts.rocm.prefix} | to_json | b64encode }}"
