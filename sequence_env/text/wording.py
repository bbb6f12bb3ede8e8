"""Phrases that the descriptions share."""

from collections.abc import Iterable, Mapping

from sequence_env.variants.rules import Rules


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(things: Iterable[object], word: str = "and") -> str:
    *most, last = map(str, things)
    return f"{', '.join(most)} {word} {last}" if most else last


def board_lines(rules: Rules, notes: Mapping[str, str]) -> list[str]:
    """A row on each line. Every cell bears its name, since models lose count of columns."""
    cards = (card for row in rules.board for card in row)
    cells = [
        f"{cell}: {'(free space)' if face is None else card}{notes.get(cell, '')}"
        for cell, card, face in zip(rules.cells, cards, rules.cell_faces, strict=True)
    ]
    starts = range(0, len(cells), rules.columns)
    return [" | ".join(cells[start : start + rules.columns]) for start in starts]
