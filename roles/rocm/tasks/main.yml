---
- name: Install ROCm
  ansible.builtin.apt:
    name: "{{ __rocm_packages }}"
    install_recommends: false
    update_cache: "{{ not ansible_facts.rocm.version and not ansible_check_mode }}"
  environment: "{{ __gfxfleet_network_environment }}"
  register: __rocm_installed
  when: ansible_facts.rocm.version or not ansible_check_mode

- name: Detect the new ROCm # noqa: no-handler
  gfxfleet.rocm.rocm_facts:
  when: __rocm_installed is changed

- name: Report
  ansible.builtin.import_tasks: plan.yml
