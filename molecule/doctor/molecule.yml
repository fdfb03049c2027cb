---
# A healthy host with Debian's real ROCm, broken in one way after another.
ansible:
  playbooks:
    converge: converge.yml
scenario:
  test_sequence: [destroy, create, converge, verify, destroy]
