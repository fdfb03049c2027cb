---
- name: Say how the build would come
  ansible.builtin.debug:
    msg: >-
      {{ __build_order.recipe }} would
      {{ "come from the controller's cache" if __build.cached else 'come from ' ~ __build_holder if __build_holder
         else 'be compiled on ' ~ __build_maker }}.
  changed_when: true
