"""Variants are data: the built-in TOML files, and the loader that checks them."""

from sequence_env.variants.loader import builtin_variants, load_rules
from sequence_env.variants.rules import Rules

__all__ = ["Rules", "builtin_variants", "load_rules"]
