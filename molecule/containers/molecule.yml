---
ansible:
  playbooks:
    prepare: prepare.yml
scenario:
  test_sequence: [destroy, create, prepare, check, converge, idempotence, verify, destroy]
