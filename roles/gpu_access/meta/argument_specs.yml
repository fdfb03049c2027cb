---
argument_specs:
  main:
    short_description: Let users open the AMD GPUs, and prove that they can
    version_added: 0.1.0
    author: gfxfleet.rocm contributors (@gfxfleet)
    description:
      - Adds users to C(video), C(render) and whichever groups own the GPUs' device nodes, and keeps their other groups.
        Then it opens each node as each user.
      - Sets C(gpu_access_result), with the lists C(users), C(groups), C(nodes), C(proven) (the users who opened every
        node) and C(new_login) (the users who must log in again).
    options:
      gpu_access_users:
        description:
          - The accounts, which must exist, as a list or as text. An empty list names nobody.
          - V(auto) stands for the person who runs the playbook, also under sudo, and may be one entry of the list.
        type: raw
        default: auto
      gpu_access_udev_rule:
        description: Give a node that only root can open to the group C(render), at once and with a udev rule.
        type: bool
        default: true
    examples: |
      - name: Let me and a colleague use the GPUs
        hosts: workstations
        become: true
        roles:
          - role: gfxfleet.rocm.gpu_access
            gpu_access_users: [auto, alice]
