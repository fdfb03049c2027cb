---
all:
  hosts:
    bench:
      lab: {image: llama, gpus: [gfx1100]}
      lab_assets: [models.chat]
  vars:
    llama_server_device: cpu
    llama_server_context_size: 1024

llama_hosts:
  hosts:
    bench:
