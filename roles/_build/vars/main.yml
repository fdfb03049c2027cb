---
# Hosts with the same build meet in two groups, which costs less than each reading every other's variables.
__build_group: "gfxfleet_{{ (__build.name or 'unnamed') | replace('-', '_') }}"
__build_holders: "{{ groups[__build_group ~ '_present'] | default([]) }}"
__build_holder: "{{ __build_holders | select('in', ansible_play_hosts) | first | default('') }}"

__build_maker: "{{ gfxfleet_builder or __build_leader }}"

__build_foreseen: >-
  {{ __build_order.recipe }} would
  {{ "come from the controller's cache" if __build.cached else 'come from ' ~ __build_holder if __build_holder
     else 'be compiled on ' ~ __build_maker }}.
