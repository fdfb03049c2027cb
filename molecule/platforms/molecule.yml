---
# The role rocm on each kind of system: stand-ins by default, or the one real image that PLATFORM_IMAGE names.
verifier:
  options:
    # Each file has a host to itself.
    numprocesses: "3"
    dist: loadfile
