"""Phrases that the descriptions share."""

from collections.abc import Iterable, Mapping

from sequence_env.variants.names import FREE

# What to add to "blue wins" or "drawn", for each `ending` of a game that needs explaining.
HOW_IT_ENDED = {"heart": " by covering the heart", "draft": " on sequences, as the cards ran out"}


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(things: Iterable[object], word: str = "and") -> str:
    *most, last = map(str, things)
    return f"{', '.join(most)} {word} {last}" if most else last


def board_lines(shown: Mapping[str, str], columns: int, notes: Mapping[str, str]) -> Iterable[str]:
    """A row on each line. Every cell bears its name, since models lose count of columns."""
    cells = [
        f"{cell}: {'(free space)' if card == FREE else card}{notes.get(cell, '')}"
        for cell, card in shown.items()
    ]
    return (" | ".join(cells[first : first + columns]) for first in range(0, len(cells), columns))
