"""The flags that choose a variant and override its rules, shared by the commands."""

import argparse
from typing import Any

from sequence_env import Rules, builtin_variants, load_rules
from sequence_env.errors import InputError
from sequence_env.variants.source import parse_toml


def add_rules_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("rules")
    names = ", ".join(builtin_variants())
    group.add_argument("--variant", help=f"{names}, or a TOML file (default: classic)")
    group.add_argument("--players", type=int, help="default: the variant's, usually 2")
    group.add_argument("--teams", type=int, help="default: the variant's")
    group.add_argument(
        "--rule",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override any other rule, as in --rule draw=manual; may be repeated",
    )


def rule_overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    overrides = {}
    for rule in arguments.rule:
        key, equals, text = (part.strip() for part in rule.partition("="))
        if not equals:
            raise InputError(f"--rule takes KEY=VALUE, not {rule!r}")
        if key == "variant":
            raise InputError(f"the variant is no rule; use --variant {text}")
        try:
            overrides[key.replace("-", "_")] = parse_toml(f"value = {text.lower()}")["value"]
        except ValueError:  # not TOML, so a bare word
            overrides[key.replace("-", "_")] = text
    counts = {"players": arguments.players, "teams": arguments.teams}
    return overrides | {key: count for key, count in counts.items() if count is not None}


def chosen_rules(arguments: argparse.Namespace) -> Rules:
    return load_rules(arguments.variant or "classic", **rule_overrides(arguments))
