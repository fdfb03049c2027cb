---
# Every entry point takes __service_wanted: the public role's name, its instances and their defaults. All but the plan
# also take __service_programs, by engine or by unit. This one only reads, and refuses what cannot work.
- name: Compare the services with their settings
  gfxfleet.rocm._service:
    step: survey
    wanted: "{{ __service_wanted }}"
    programs: "{{ __service_programs | default(none) }}"
    known: "{{ __gfxfleet_services | default([]) }}"
    shared: "{{ __gfxfleet_shared }}"
  register: __service_survey

- name: Keep the survey
  ansible.builtin.set_fact:
    __gfxfleet_services: "{{ __service_survey.known }}"
    __gfxfleet_drained: "{{ __service_survey.drained }}"
