"""Who sits where: the names on the screen, and the seats of a saved game."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from sequence_env.record import Record, Seat
from sequence_env.render.scene import printable

PERSON = "person"


def as_seats(labels: Sequence[str]) -> list[Seat]:
    """For a record, from `PERSON` or a bot's label for each seat."""
    return [Seat(label, person=label == PERSON) for label in labels]


def screen_names(seats: Sequence[Seat]) -> list[str]:
    """A different name for each seat."""
    people, names = sum(seat.person for seat in seats), [printable(seat.name) for seat in seats]

    def name(number: int, own: str) -> str:
        if seats[number].person and own == PERSON:
            return "You" if people == 1 else f"Player {number + 1}"
        return own if names.count(own) == 1 else f"{own} {number + 1}"

    return [name(number, own) for number, own in enumerate(names)]


def record_names(record: Record) -> list[str]:
    """As `screen_names`, or the seats' numbers where the record names nobody."""
    if record.seats is None:
        return [f"Seat {seat}" for seat in range(record.game.rules.players)]
    return screen_names(record.seats)


def people_in(record: Record) -> list[int]:
    """The seats that the record says people played."""
    return [number for number, seat in enumerate(record.seats or ()) if seat.person]


def open_hands(record: Record) -> list[int]:
    """The seats whose hands a replay may show: not those that a person has yet to play against."""
    people = people_in(record)
    if record.game.is_over or not people:
        return list(range(record.game.rules.players))
    return people if len(people) == 1 else []


def reseat(record: Record, offered: Collection[str]) -> list[str | None]:
    """Who plays on in each seat. A name in a file loads nothing: it only picks from `offered`.

    Args:
        record: A saved game. If it names nobody, a person takes the seat to move.
        offered: The labels of the bots at hand.

    Returns:
        For each seat `PERSON`, one of `offered`, or None where somebody else has to be found.
    """
    game = record.game
    if record.seats is None:
        return [PERSON if seat == game.to_move else None for seat in range(game.rules.players)]
    return [
        PERSON if seat.person else seat.name if seat.name in offered else None
        for seat in record.seats
    ]
