---
- name: Provision the GPU hosts
  hosts: gpu_hosts:llama_hosts:whisper_hosts
  gather_facts: false
  become: true
  roles:
    - gfxfleet.rocm.rocm
