"""The errors that bad input raises. All are `ValueError`s."""

import difflib
from collections.abc import Iterable


class RulesError(ValueError):
    """A variant or a setting that cannot be played."""


class PositionError(ValueError):
    """A position that cannot exist under its rules."""


class RecordError(ValueError):
    """A game record that cannot be replayed."""


class IllegalMove(ValueError):
    """A move that may not be made now. The game is unchanged."""


class UnreadableMove(IllegalMove):
    """Text, a number or an object that names no move of this variant."""


class ActionTypeError(UnreadableMove, TypeError):
    """An action of the wrong type, such as a float."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of an error message: the nearest of `known`, or else all of them."""
    by_folded = {choice.casefold(): choice for choice in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"did you mean {by_folded[nearest[0]]!r}?"
    return f"choose from {', '.join(by_folded.values())}"
