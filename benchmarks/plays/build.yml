---
- name: Build
  hosts: llama_hosts
  become: true
  gather_facts: false
  roles:
    - gfxfleet.rocm.llama_cpp
