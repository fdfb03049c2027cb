---
# For `environment:` on any task that reaches the network.
__gfxfleet_network_environment: "{{ gfxfleet_proxy | gfxfleet.rocm._network_environment(gfxfleet_no_proxy, gfxfleet_ca_file) }}"
