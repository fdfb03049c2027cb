---
argument_specs:
  main:
    short_description: Make a host's AMD GPUs usable from Podman and Docker
    description:
      - Installs a missing engine, keeps a CDI spec current, sets the SELinux boolean and writes Compose overrides.
      - Then it opens the GPU's nodes from inside an unprivileged container of each engine, rootful and rootless.
      - The host needs the amdgpu driver and no ROCm. The variable C(gpu_containers_result) holds what was checked.
    examples: |
      - name: Let the stacks on these hosts use the GPUs
        hosts: gpu_hosts
        become: true
        roles:
          - role: gfxfleet.rocm.gpu_containers
            gpu_containers_engines: [docker]
            gpu_containers_compose:
              - path: /srv/speaches/compose.override.yaml
                services: [speaches]
    options:
      gpu_containers_state:
        description:
          - V(absent) removes the CDI spec, its unit and udev rule, rootless Docker's access and Docker's proxy setting.
          - The engines, the SELinux boolean and the Compose overrides stay, since other containers may rely on them.
        type: str
        choices: [present, absent]
        default: present
      gpu_containers_engines:
        description:
          - V(podman), V(docker) or both. One that is missing is installed from the distribution's packages.
          - Empty means those that are installed, or Podman when there is none.
        type: list
        elements: str
        default: []
      gpu_containers_rootless_users:
        description: Accounts that run an engine of their own. They get access to the GPU, and their engines are checked.
        type: list
        elements: str
        default: []
      gpu_containers_cdi:
        description: Keep a CDI spec, so that a container can ask for C(amd.com/gpu=all), an index or a UUID.
        type: bool
        default: true
      gpu_containers_selinux_boolean:
        description:
          - Turn on C(container_use_devices) where SELinux is enforcing. It lets a container map any device that it is given.
          - V(false) leaves the boolean as it is.
        type: bool
        default: true
      gpu_containers_compose:
        description: Compose overrides to write, each with the devices, this host's numeric groups and the planned environment.
        type: list
        elements: dict
        default: []
        options:
          path:
            description: The override's full path on the host. A file that this role did not write is refused.
            type: str
            required: true
          services:
            description: The services of the stack that get the GPUs.
            type: list
            elements: str
            required: true
          engine:
            description: V(podman) or V(docker). The default is Docker where the role manages it, and otherwise Podman.
            type: str
          rootless:
            description: Whether one of O(gpu_containers_rootless_users) runs the stack.
            type: bool
            default: false
          image:
            description: The services' image. Its rocBLAS decides whether a GPU needs an override. Root's engine pulls it.
            type: str
          gpus:
            description: Which GPUs the services use. The default is C(gfxfleet_gpus).
            type: raw
      gpu_containers_check:
        description: Open the nodes from inside a container. The image is made from the host's shell and removed afterwards.
        type: bool
        default: true
      gpu_containers_base_image:
        description:
          - The image that a service's image is built on, when an instance has a container runtime and names no image.
          - It must hold ROCm with its compiler and libraries, and apt or dnf.
        type: str
        default: docker.io/rocm/dev-ubuntu-24.04:7.2.4-complete@sha256:92f309c51b52cef8762867848f1529dee821624f23cd5df38455e819538f762f
