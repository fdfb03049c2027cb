"""Every recipe, by name. The imports are spelt out because Ansible ships only the code that it sees imported."""

from __future__ import annotations

from .recipes import llama_cpp

RECIPES = {recipe.name: recipe for recipe in (llama_cpp.RECIPE,)}
