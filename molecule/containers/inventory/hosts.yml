---
gpu_hosts:
  hosts:
    first:
      lab: {image: containers, nested: true, gpus: [gfx1100], render_gid: 2991, ports: [8080, 8081]}
    second:
      lab: {image: containers, nested: true, gpus: [gfx1031, gfx1100], render_gid: 2107, ports: [8080, 8081]}
  vars:
    lab_assets: [containers.server, containers.rocm_dev, models.chat]
    gpu_containers_engines: [podman, docker]
    gpu_containers_rootless_users: [operator]
    gpu_containers_compose:
      - path: /srv/my stack/compose.override.yaml
        services: [worker]
        image: localhost/standin-server:lab
