---
- name: Apply the role alone, as in anyone's playbook
  hosts: all
  gather_facts: false
  become: true
  roles:
    - gfxfleet.rocm.gpu_containers
  tasks:
    - name: Leave the result and the filter's arguments for the tests
      ansible.builtin.copy:
        content: "{{ {'result': gpu_containers_result | default({}), 'arguments': arguments} | to_json }}"
        dest: /run/role.json
        mode: "0644"
      changed_when: false
      vars:
        arguments:
          docker: "{{ ansible_facts.amdgpu | gfxfleet.rocm.container_args }}"
          podman: "{{ ansible_facts.amdgpu | gfxfleet.rocm.container_args('podman') }}"
          rootless_podman: "{{ ansible_facts.amdgpu | gfxfleet.rocm.container_args('podman', rootless=true) }}"
