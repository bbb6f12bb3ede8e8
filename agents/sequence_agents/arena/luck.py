"""Choosing the value with which a tournament measures its games' luck."""

import dataclasses
import os
from pathlib import Path

from sequence_agents.network import all_hands
from sequence_agents.network.all_hands.value import AllHandsValue, load_value
from sequence_agents.network.weights import has_same_size, table_distance
from sequence_env import InputError, Rules

FOLDER = Path(all_hands.__file__).with_name("weights")


def find_luck(rules: Rules, weights: str | os.PathLike[str] | None = None) -> AllHandsValue:
    """The value that measures luck under these rules.

    Args:
        rules: Of the tournament.
        weights: A value's file. Any is taken: one that fits badly removes less, but adds no bias.
            By default, the shipped one for this size of board and line, with the nearest rules.

    Returns:
        The value, whose `measure` gives each team's luck in games that have been played.

    Raises:
        InputError: No shipped value fits, or the file holds none.
    """
    if weights is not None:
        return dataclasses.replace(load_value(weights), rules=rules)
    shipped = map(load_value, sorted(FOLDER.glob("*.safetensors")))
    fitting = [value for value in shipped if has_same_size(value.rules, rules)]
    fitting = [value for value in fitting if value.rules.line == rules.line]  # or it adds noise
    if not fitting:
        raise InputError(
            f"no shipped value can judge the luck of {rules!r}: none learned a board of this "
            "size and line. Make one with `sequence train --all-hands`, or borrow one "
            f"from {FOLDER}, and name it with --luck-value"
        )
    nearest = min(fitting, key=lambda value: table_distance(value.rules, rules))
    return dataclasses.replace(nearest, rules=rules)
