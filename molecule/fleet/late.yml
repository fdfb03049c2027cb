---
# A second inventory, which adds the fifth host to the fleet.
llama_hosts:
  hosts:
    late:
      gfxfleet_haproxy_hosts: []
