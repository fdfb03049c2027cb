---
- name: Install with apt
  ansible.builtin.apt:
    name: "{{ __gpu_containers_host.packages }}"
    install_recommends: true # an engine's client, networking and init are only recommended
    cache_valid_time: 3600
    lock_timeout: 600
  environment: "{{ __gfxfleet_network_environment }}"
  when: ansible_facts.pkg_mgr == 'apt' and not __gfxfleet_dry

- name: Install with dnf
  ansible.builtin.dnf:
    name: "{{ __gpu_containers_host.packages }}"
  environment: "{{ __gfxfleet_network_environment }}"
  when: ansible_facts.pkg_mgr != 'apt' and not __gfxfleet_dry

# A fresh host has no package lists to try the names against, and check mode may not fetch them.
- name: Say what would be installed
  ansible.builtin.debug:
    msg: "Would install {{ __gpu_containers_host.packages | join(', ') }}."
  changed_when: true
  when: __gfxfleet_dry
