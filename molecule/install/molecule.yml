---
# The tests install the collection as a user would, and provision the hosts with that copy.
scenario:
  test_sequence: [destroy, create, verify, destroy]
