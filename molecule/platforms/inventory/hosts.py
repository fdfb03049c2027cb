#!/usr/bin/env python3
"""A host for each stand-in system, or one host made from the image in PLATFORM_IMAGE. See docs/platforms.md."""

import json
import os

STANDINS = {
    "jammy": {"lab": {"image": "standin"}},  # amdgpu-install has been there
    "noble": {"lab": {"image": "standin"}, "rocm_version": "7.2.0"},
    "resolute": {"lab": {"image": "standin", "gpus": ["gfx1201", "gfx1036"]}},
    "trixie": {"lab": {"image": "standin", "gpus": ["gfx1031", "gfx1100"]}},
    "fedora": {"lab": {"image": "standin"}},
    "bazzite": {"lab": {"image": "standin"}, "rocm_components": []},
}

if image := os.environ.get("PLATFORM_IMAGE"):
    standins = {}
    real = {"real": {"lab": {"image": f"real@{image}"}, "rocm_version": os.environ.get("PLATFORM_ROCM") or "auto"}}
else:
    standins = STANDINS
    real = {"sid": {"lab": {"image": "rocm", "gpus": ["gfx1031", "gfx1100"]}}}

groups = {"gpu_hosts": {"hosts": list(real), "children": ["standins"]}, "standins": {"hosts": list(standins)}}
print(json.dumps({**groups, "_meta": {"hostvars": {**standins, **real}}}))
