---
gpu_access_users: auto
gpu_access_udev_rule: true
