---
- name: Check the instances
  ansible.builtin.import_role:
    name: gfxfleet.rocm._service
    tasks_from: survey
  vars:
    __service_wanted: "{{ __whisper_server_wanted }}"

- name: Refuse PyPI's CTranslate2 for the GPU
  ansible.builtin.fail:
    msg: >-
      {{ __whisper_server_on_gpu | join(' and ') }} is meant for the GPU, and ctranslate2_method is pypi. PyPI's wheel
      has no code for AMD GPUs. Set ctranslate2_method to source, or set device to cpu.
  vars:
    __whisper_server_on_gpu: "{{ __whisper_server_started | selectattr('device', '==', 'gpu') | map(attribute='unit') | list }}"
  when: ctranslate2_method | default('source') == 'pypi' and __whisper_server_on_gpu | length > 0
