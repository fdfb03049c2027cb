---
- name: Let the operator use the GPUs
  hosts: gpu_hosts
  gather_facts: false
  become: true
  roles:
    - gfxfleet.rocm.gpu_access
