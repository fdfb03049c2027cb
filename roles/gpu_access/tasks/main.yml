---
- name: Add the users to the GPUs' groups, and open the devices as each
  gfxfleet.rocm._gpu_access:
    users: "{{ gpu_access_users }}"
    udev_rule: "{{ gpu_access_udev_rule }}"
  register: gpu_access_result

- name: Say who must log in again
  ansible.builtin.debug:
    msg: >-
      {{ gpu_access_result.new_login | join(', ') }} must log in again to use the GPUs, because a session keeps the
      groups that it started with. The collection's services are not affected.
  when: gpu_access_result.new_login | length > 0
