---
# Takes __build_wanted: manager and packages. A fresh host has no package index, so check mode only names them.
- name: Name the packages that would be installed
  ansible.builtin.debug:
    msg: "{{ __build_wanted.packages | join(', ') }} would be installed."
  changed_when: true
  when: __gfxfleet_dry

- name: Install packages with apt
  ansible.builtin.apt:
    name: "{{ __build_wanted.packages }}"
    install_recommends: false
    update_cache: true
    cache_valid_time: 3600
    lock_timeout: 600
  environment: "{{ __gfxfleet_network_environment }}"
  when: not __gfxfleet_dry and __build_wanted.manager == 'apt'

- name: Install packages with dnf
  ansible.builtin.dnf:
    name: "{{ __build_wanted.packages }}"
    install_weak_deps: false
    lock_timeout: 600
  environment: "{{ __gfxfleet_network_environment }}"
  when: not __gfxfleet_dry and __build_wanted.manager == 'dnf'
