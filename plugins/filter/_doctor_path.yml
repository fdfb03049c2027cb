---
DOCUMENTATION:
  name: _doctor_path
  short_description: Private to the playbook doctor
  description: Makes a path on the controller absolute, from the folder that the command was typed in.
