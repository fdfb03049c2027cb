---
# Takes __build_order (see _build/order.py) and __build_components, the parts of ROCm that compiling it needs.
# Leaves __build: name, prefix, inputs and present.
- name: Get the build
  ansible.builtin.include_tasks: "{{ 'image.yml' if __gfxfleet_in_image else 'host.yml' }}"
