---
- name: Call one module several times
  hosts: llama_hosts
  gather_facts: false
  tasks:
    - name: Ping
      ansible.builtin.ping:
      loop: "{{ range(times) | list }}"
      when: module == 'ping'

    - name: Detect
      gfxfleet.rocm.gpu_facts:
        root: /srv/machine
      loop: "{{ range(times) | list }}"
      when: module == 'gpu_facts'
