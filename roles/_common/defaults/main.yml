---
gfxfleet_gpus: auto
gfxfleet_gfx_targets: []
gfxfleet_hsa_override: auto

gfxfleet_proxy: ""
gfxfleet_no_proxy: localhost,127.0.0.1,::1
gfxfleet_ca_file: ""
