---
- name: Look for a build of {{ __build_order.recipe }}
  gfxfleet.rocm._build:
    step: look
    order: "{{ __build_order }}"
    current: "{{ not __gfxfleet_staging | default(false) }}"
    shared: "{{ __gfxfleet_shared }}"
  register: __build_look

# A skipped task overwrites what it registers, so the answer is kept under a name of its own.
- name: Keep the answer
  ansible.builtin.set_fact:
    __build: "{{ __build_look }}"
    __gfxfleet_builds: "{{ __gfxfleet_builds | default({}) | combine({__build_order.recipe: __build_look.name}) }}"
    __gfxfleet_pending: "{{ __gfxfleet_pending | default(false) or not __build_look.current | default(false) }}"
