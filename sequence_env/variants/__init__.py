"""Variants are data: the built-in TOML files, and the loader that checks them."""

from sequence_env.variants.loader import builtin_variants, load_rules
from sequence_env.variants.plain import rules_from_dict, rules_to_dict
from sequence_env.variants.rules import Rules

__all__ = ["Rules", "builtin_variants", "load_rules", "rules_from_dict", "rules_to_dict"]
