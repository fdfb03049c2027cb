---
- name: Read the packages, their sources and the kernel
  gfxfleet.rocm._rocm_survey:
  register: __rocm_survey
