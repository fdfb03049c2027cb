---
- name: Remove the downloads that nothing uses
  gfxfleet.rocm._clean:
    keep_builds: "{{ gfxfleet_keep_builds }}"
    downloads: true
    wanted_models: "{{ __rollout_services | map(attribute='model_id', default='') | select | list }}"
