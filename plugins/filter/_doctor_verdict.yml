---
DOCUMENTATION:
  name: _doctor_verdict
  short_description: Private to the playbook doctor
  description: Names a host's errors in one line.
