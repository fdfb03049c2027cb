---
# The role rocm on each kind of system: stand-ins by default, or the one real image that PLATFORM_IMAGE names.
{}
