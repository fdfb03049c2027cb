---
- name: Switch and prove
  gfxfleet.rocm._service:
    step: switch
    wanted: "{{ __service_wanted }}"
    programs: "{{ __service_programs }}"
    unit: "{{ __service_unit }}"
    shared: "{{ __gfxfleet_shared }}"
  loop: "{{ __service_due | selectattr('action') | map(attribute='unit') | list }}"
  loop_control:
    loop_var: __service_unit

- name: Open or close the firewall, where that was asked for
  gfxfleet.rocm._service:
    step: firewall
    wanted: "{{ __service_wanted }}"
    unit: "{{ __service_unit }}"
    shared: "{{ __gfxfleet_shared }}"
  loop: "{{ __service_due | selectattr('firewall_due') | map(attribute='unit') | list }}"
  loop_control:
    loop_var: __service_unit

- name: Prune old builds
  gfxfleet.rocm._clean:
    keep_builds: "{{ gfxfleet_keep_builds }}"

- name: Survey the result
  ansible.builtin.import_tasks: survey.yml
