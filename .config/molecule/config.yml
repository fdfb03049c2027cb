---
# Shared by every scenario. A scenario's own molecule.yml holds only what differs.
prerun: false
ansible:
  env:
    ANSIBLE_CONFIG: ${MOLECULE_PROJECT_DIRECTORY}/ansible.cfg
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
    ANSIBLE_PIPELINING: "true"
    ANSIBLE_CALLBACK_RESULT_FORMAT: yaml
    ANSIBLE_DISPLAY_SKIPPED_HOSTS: "false"
    ANSIBLE_PYTHON_INTERPRETER: auto_silent
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/${MOLECULE_SCENARIO_NAME}/connections.yml
  playbooks:
    create: ../create.yml
    destroy: ../destroy.yml
    converge: ../../site.yml
verifier:
  name: testinfra
  options:
    durations: "5"
    v: true
scenario:
  test_sequence: [destroy, create, check, converge, idempotence, verify, destroy]
