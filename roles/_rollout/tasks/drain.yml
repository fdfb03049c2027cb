---
# The mark comes first, so that the next run undrains a host whose controller died here.
- name: Mark the host as drained
  ansible.builtin.copy:
    content: "{{ {'format': 1} | to_json }}\n"
    dest: "{{ __rollout_marker }}"
    mode: "0644"
  register: __rollout_marked

- name: Drain it in HAProxy, and wait for its requests to end
  gfxfleet.rocm._haproxy:
    socket: "{{ gfxfleet_haproxy_socket }}"
    server: "{{ gfxfleet_haproxy_server }}"
    state: drain
    seconds: "{{ gfxfleet_drain_seconds }}"
  delegate_to: "{{ __rollout_balancer }}"
  loop: "{{ __rollout_balancers }}"
  loop_control:
    loop_var: __rollout_balancer

- name: Run the operator's drain tasks
  ansible.builtin.include_tasks: "{{ [inventory_dir, gfxfleet_drain_tasks] | path_join }}"
  when: gfxfleet_drain_tasks | length > 0
