---
# All that can be done while the running services go on serving.
- name: Survey again, now with the programs
  ansible.builtin.include_tasks: survey.yml
  when: not __gfxfleet_services | gfxfleet.rocm._settled(__service_wanted.role, __service_programs)

- name: Fetch the models
  gfxfleet.rocm._service:
    step: fetch
    wanted: "{{ __service_wanted }}"
    unit: "{{ __service_unit }}"
    shared: "{{ __gfxfleet_shared }}"
  loop: "{{ __service_ours | selectattr('fetch') | map(attribute='unit') | list }}"
  loop_control:
    loop_var: __service_unit
  when: not __gfxfleet_dry
