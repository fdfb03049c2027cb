---
- name: Provision the fleet
  ansible.builtin.import_playbook: ../../site.yml

- name: Put HAProxy in front of it, as the example configures it
  hosts: balancer
  become: true
  gather_facts: false
  tasks:
    - name: Configure HAProxy
      ansible.builtin.copy:
        src: ../../examples/haproxy.cfg
        dest: /etc/haproxy/haproxy.cfg
        mode: "0644"

    - name: Restart HAProxy
      ansible.builtin.systemd_service:
        name: haproxy
        state: restarted
