---
- name: Run the role ctranslate2 on its own
  hosts: all
  become: true
  gather_facts: false
  roles:
    - gfxfleet.rocm.ctranslate2
