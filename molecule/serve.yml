---
# The role on its own, as in anyone's playbook.
- name: Serve
  hosts: llama_hosts
  become: true
  gather_facts: false
  roles:
    - gfxfleet.rocm.llama_server
