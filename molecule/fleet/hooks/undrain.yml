---
- name: Note the release that serves at this moment
  ansible.builtin.shell:
    cmd: echo undrain $(grep -aoh 'STANDIN_RELEASE=[0-9]*' /proc/$(pidof llama-server)/environ) >> /tmp/hooks
  changed_when: true
