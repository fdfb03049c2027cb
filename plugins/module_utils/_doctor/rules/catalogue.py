"""Every rule, from the hardware up. A cause comes before its symptoms, and findings keep that order."""

from __future__ import annotations

from . import access, building, driver, packages, serving, symptoms, targets

CHAPTERS = [module.chapter for module in (driver, access, packages, targets, building, serving, symptoms)]
RULES = [rule for chapter in CHAPTERS for rule in chapter.rules]
