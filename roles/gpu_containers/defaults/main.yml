---
gpu_containers_state: present
gpu_containers_engines: []
gpu_containers_rootless_users: []
gpu_containers_cdi: true
gpu_containers_selinux_boolean: true
gpu_containers_compose: []
gpu_containers_check: true
gpu_containers_base_image: >-
  docker.io/rocm/dev-ubuntu-24.04:7.2.4-complete@sha256:92f309c51b52cef8762867848f1529dee821624f23cd5df38455e819538f762f
