---
rocm_mirrors:
  repo.radeon.com: http://127.0.0.1:8900/repo.radeon.com
  repo.amd.com: http://127.0.0.1:8900/repo.amd.com
  stable.repo.amd.com: http://127.0.0.1:8900/stable.repo.amd.com
rocm_key_fingerprints:
  repo.radeon.com: "{{ ansible_local.standin.radeon }}"
  repo.amd.com: "{{ ansible_local.standin.amd }}"
  stable.repo.amd.com: "{{ ansible_local.standin.amd }}"
# The stand-in packages hold no compiler. The host sid has a real one.
rocm_kernel_check: false
