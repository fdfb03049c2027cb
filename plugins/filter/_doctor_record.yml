---
DOCUMENTATION:
  name: _doctor_record
  short_description: Private to the playbook doctor
  description: Puts a host's diagnosis and its summary together.
