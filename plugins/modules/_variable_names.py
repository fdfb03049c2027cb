#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: _variable_names
short_description: Warn of misspelt variables (private)
author: gfxfleet.rocm contributors (@gfxfleet)
description:
  - Compares the host's variables with the roles' argument specs. It runs on the controller, as an action plugin.
"""

EXAMPLES = r"""
- name: Look for misspelt variables
  gfxfleet.rocm._variable_names:
"""
