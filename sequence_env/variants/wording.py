"""Phrases that the descriptions share."""

from collections.abc import Iterable, Mapping, Sequence

from sequence_env.variants.names import FREE, name_cell


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(things: Iterable[object], word: str = "and") -> str:
    *most, last = map(str, things)
    return f"{', '.join(most)} {word} {last}" if most else last


def board_lines(board: Sequence[Sequence[str]], notes: Mapping[str, str]) -> Iterable[str]:
    """A row on each line. Every cell bears its name, since models lose count of columns."""
    for row, cards in enumerate(board):
        shown = {name_cell(row, column): card for column, card in enumerate(cards)}
        yield " | ".join(
            f"{cell}: {'(free space)' if card == FREE else card}{notes.get(cell, '')}"
            for cell, card in shown.items()
        )
