---
gpu_hosts:
  hosts:
    patient:
      lab:
        image: rocm
        gpus: [gfx1100]
    bare:
      lab:
        gpus: [gfx90a, gfx90a]
        render_gid: 2104
