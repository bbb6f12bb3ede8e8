"""The errors that bad input raises. All are `InputError`s, and so `ValueError`s."""

import difflib
import reprlib
from collections.abc import Collection, Iterable, Mapping


class InputError(ValueError):
    """Something that the caller gave cannot be used. Any other `ValueError` is a fault of ours."""


class RulesError(InputError):
    """A variant or a setting that cannot be played."""


class PositionError(InputError):
    """A position that cannot exist under its rules."""


class RecordError(InputError):
    """A game record that cannot be replayed."""


class IllegalMove(InputError):
    """A move that may not be made now. The game is unchanged."""


class UnreadableMove(IllegalMove):
    """Text, a number or an object that names no move of this variant."""


class ActionTypeError(UnreadableMove, TypeError):
    """An action of the wrong type, such as a float."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of an error message: the nearest of `known`, or else all of them."""
    by_folded = {choice.casefold(): choice for choice in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    nearest = nearest or [
        choice for choice in by_folded if name and choice.startswith(name.casefold())
    ]
    if nearest:
        return f"did you mean {by_folded[nearest[0]]!r}?"
    return f"choose from {', '.join(by_folded.values())}"


_SHORT = reprlib.Repr()
_SHORT.maxlevel, _SHORT.maxstring = 2, 70


def brief(value: object) -> str:
    """A user's value for an error message: short, and with nothing that a terminal would obey."""
    try:
        return _SHORT.repr(value)
    except ValueError:  # Python refuses to print an integer of thousands of digits.
        return "a huge number"


def key_fault(data: object, keys: Collection[str]) -> str | None:
    """Why `data` is not a mapping with exactly these keys, to follow a plural subject."""
    if not isinstance(data, Mapping):
        return f"must be keys with values, not {brief(data)}"
    for key in data:
        if key not in keys:
            return f"have an unknown key {brief(key)}; {suggest(str(key)[:70], keys)}"
    return next((f"lack the key {key!r}" for key in keys if key not in data), None)
