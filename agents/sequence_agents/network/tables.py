"""The tables at which one network learns."""

import re

from sequence_env import Rules, builtin_variants, load_rules
from sequence_env.errors import InputError, brief


def list_tables(rules: Rules, tables: str) -> list[Rules]:
    """`rules`, then those of the same variant for each of `tables`, such as "4x2+6x3"."""
    if not tables:
        return [rules]
    if not re.fullmatch(r"\d+x\d+(\+\d+x\d+)*", tables):
        raise InputError(f"tables are players x teams, as in 4x2+6x3, not {brief(tables)}")
    seatings = [(rules.players, rules.teams), *re.findall(r"(\d+)x(\d+)", tables)]
    if rules.name in builtin_variants():
        found = [load_rules(rules.name, players=int(p), teams=int(t)) for p, t in seatings]
        if found[0] == rules:
            return found
    raise InputError("tables needs a built-in variant, with no rule changed")
