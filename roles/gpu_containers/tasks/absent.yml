---
- name: Remove the udev rule, the unit and its link
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop:
    - /etc/udev/rules.d/90-gfxfleet-containers.rules
    - /etc/systemd/system/multi-user.target.wants/gfxfleet-containers.service
    - /etc/systemd/system/gfxfleet-containers.service
  register: __gpu_containers_removed

- name: Make systemd forget the unit # noqa: no-handler (the role has no other use for one)
  ansible.builtin.systemd_service:
    daemon_reload: true
  when: __gpu_containers_removed is changed

- name: Remove the CDI spec, and close the nodes to rootless Docker
  gfxfleet.rocm._container_devices:
    cdi: false
    docker_users: []

- name: Take the proxy and CA from Docker's daemon
  gfxfleet.rocm._docker_proxy:
    variables: {}
