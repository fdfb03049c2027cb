---
# Every public role depends on this one. The marker is not a cached fact, so each run looks at the host exactly once.
- name: Observe the host
  ansible.builtin.include_tasks: observe.yml
  when: __gfxfleet_observed is not defined
