"""The one option of a module that only its action plugin calls."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = """
options:
  request:
    description: The step and its arguments, as the action plugin encodes them.
    type: str
    required: true
notes:
  - Private to the collection's roles. It may change in any release.
"""
