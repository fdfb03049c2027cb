---
__service_ours: "{{ __gfxfleet_services | selectattr('role', '==', __service_wanted.role) | list }}"
__service_due: "{{ __service_ours | selectattr('due') | list }}"
