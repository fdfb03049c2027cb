---
- name: Use the role gpu_access on its own
  hosts: desktop
  gather_facts: false
  become: true
  roles:
    - gfxfleet.rocm.gpu_access
  tasks:
    - name: Show who opened the GPUs
      ansible.builtin.debug:
        msg: "proven=[{{ gpu_access_result.proven | join(',') }}]"
