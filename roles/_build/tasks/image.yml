---
# The build becomes a layer of __gfxfleet_image, which then names the result.
- name: Add a layer with {{ __build_order.recipe }}
  gfxfleet.rocm._containers:
    step: layer
    order: "{{ __build_order }}"
    image: "{{ __gfxfleet_image }}"
    shared: "{{ __gfxfleet_shared }}"
  register: __build_layer

- name: Install git, with which the host fetches the source
  when: __build_layer.packages | default([]) | length > 0 and not __gfxfleet_dry
  block:
    - name: Install git
      ansible.builtin.include_tasks: packages.yml
      vars:
        __build_wanted: "{{ __build_layer }}"

    - name: Add the layer now
      gfxfleet.rocm._containers:
        step: layer
        order: "{{ __build_order }}"
        image: "{{ __gfxfleet_image }}"
        shared: "{{ __gfxfleet_shared }}"
      register: __build_retry

- name: Keep the answer
  ansible.builtin.set_fact:
    __build: "{{ __build_answer }}"
    __gfxfleet_image: "{{ __build_answer.image }}"
  vars:
    __build_answer: "{{ __build_layer if __build_retry is skipped else __build_retry }}"
