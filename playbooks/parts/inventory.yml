---
- name: Check the inventory
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Refuse an inventory with nothing to do
      ansible.builtin.fail:
        msg: >-
          No host is in gpu_hosts, llama_hosts or whisper_hosts. The inventory
          ({{ ansible_inventory_sources | join(', ') or 'none' }}) has the groups {{ groups | join(', ') }}.
          Name yours with -i, and put each host into one of the three: docs/getting-started.md has an example.
      when: groups.gpu_hosts | default([]) + groups.llama_hosts | default([]) + groups.whisper_hosts | default([]) == []
