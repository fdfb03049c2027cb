---
DOCUMENTATION:
  name: _doctor_log
  short_description: Private to the playbook doctor
  description: Joins the pasted text and a log file on the controller, within the size limit.
