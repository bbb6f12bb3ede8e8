"""Rules as plain data, for records, results and saved weights."""

from collections.abc import Mapping
from dataclasses import MISSING
from typing import Any

from sequence_env.errors import RulesError, brief, key_fault
from sequence_env.variants.checks import check_board, check_name
from sequence_env.variants.names import list_board_cards
from sequence_env.variants.rules import FIELDS, RULES, Rules

_KEYS = tuple("deck" if field == "copies" else field for field in FIELDS)
_OPTIONAL = {key: rule.default for key, rule in RULES.items() if rule.default is not MISSING}


def rules_to_dict(rules: Rules) -> dict[str, Any]:
    """Rules in values that JSON can hold, which need no variant file to be read back.

    Args:
        rules: Any rules.

    Returns:
        Every setting, except a newer rule that has its default. So the same rules give the same
        data, and the same hashes, in every release.
    """
    pairs = ((key, getattr(rules, key)) for key in _KEYS)
    return {key: _listed(value) for key, value in pairs if (key, value) not in _OPTIONAL.items()}


def rules_from_dict(data: Mapping[str, Any]) -> Rules:
    """The inverse of `rules_to_dict`.

    Args:
        data: What that gave, in this release or an earlier one.

    Returns:
        The rules, with its default for any newer rule that the data lacks.

    Raises:
        RulesError: A key is missing or unknown, or the rules cannot be played.
    """
    data = _OPTIONAL | dict(data) if isinstance(data, Mapping) else data
    if fault := key_fault(data, _KEYS):
        raise RulesError(f"the rules {fault}")
    settings = {key: _frozen(data[key], depth=2) for key in _KEYS}
    check_board(settings["board"])
    for key in ("wild", "remove"):
        check_name(key, settings[key])
    shown = list_board_cards(settings["board"])
    cards, deck = (*shown, settings["wild"], settings["remove"]), settings.pop("deck")
    if not isinstance(deck, Mapping):
        raise RulesError(f"the deck must map cards to their copies, not {brief(deck)}")
    for card in deck:
        if card not in cards:
            raise RulesError(f"the deck has {brief(card)}, which is not on the board")
    return Rules(copies=tuple(deck.get(card, 0) for card in cards), **settings)


def _listed(value: Any) -> Any:
    return [_listed(part) for part in value] if isinstance(value, tuple) else value


def _frozen(value: Any, depth: int) -> Any:
    if depth and isinstance(value, list | tuple):
        return tuple(_frozen(part, depth - 1) for part in value)
    return value
