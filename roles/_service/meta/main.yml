---
galaxy_info:
  author: The gfxfleet.rocm contributors
  description: Private. Surveys, stages and switches the instances of any service
  license: MIT
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Fedora
    - name: Ubuntu
allow_duplicates: true
dependencies:
  - gfxfleet.rocm._common
