---
# One host speaks for all, since a host that failed or was lost runs no more tasks.
- name: Summary
  ansible.builtin.debug:
    msg: "{{ ansible_play_hosts_all | gfxfleet.rocm._summary(hostvars) }}"
  when: inventory_hostname == ansible_play_hosts[0]

- name: Fail the hosts whose turn failed
  ansible.builtin.fail:
    msg: "{{ __gfxfleet_failure }}"
  when: __gfxfleet_failure is defined
