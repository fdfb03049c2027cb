---
DOCUMENTATION:
  name: _doctor_text
  short_description: Private to the playbook doctor
  description: Lays a host's record out for a terminal.
