---
- name: Give the engines their images, since the lab reaches no registry
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Load the stand-in for upstream's server image
      ansible.builtin.command: "{{ item }} load --input /srv/lab/images/standin-server.tar"
      changed_when: true
      loop: [podman, docker]

    - name: Load the stand-in for AMD's development image
      ansible.builtin.command: podman load --input /srv/lab/images/standin-rocm-dev.tar
      changed_when: true
      when: inventory_hostname == 'first'
