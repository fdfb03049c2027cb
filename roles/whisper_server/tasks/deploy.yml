---
- name: Get the images
  ansible.builtin.include_role:
    name: gfxfleet.rocm.gpu_containers
    tasks_from: services
  vars:
    __gpu_containers_services: "{{ __whisper_server_started | rejectattr('runtime', '==', 'native') | list }}"
    __gpu_containers_recipes:
      faster_whisper: {role: whisper_server, tasks: faster_whisper}
      speaches: {role: whisper_server, tasks: speaches}
  when: __whisper_server_started | rejectattr('runtime', '==', 'native') | list | length > 0

- name: Get speaches
  ansible.builtin.include_tasks: speaches.yml
  when: not __gfxfleet_builds_wait and 'speaches' in __whisper_server_engines

# A host with no instance still gets the programs.
- name: Get faster-whisper
  ansible.builtin.include_tasks: faster_whisper.yml
  when: not __gfxfleet_builds_wait and ('faster_whisper' in __whisper_server_engines or not __whisper_server_started)

- name: Deploy the instances
  ansible.builtin.include_role:
    name: gfxfleet.rocm._service
  vars:
    __service_wanted: "{{ __whisper_server_wanted }}"
    __service_programs: "{{ __whisper_server_programs | combine(__gfxfleet_container_programs | default({})) }}"
    __whisper_server_programs:
      faster_whisper: "{{ __whisper_server_faster_whisper | default({}) }}"
      speaches: "{{ __whisper_server_speaches | default({}) }}"
