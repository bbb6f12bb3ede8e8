"""Who sits where: the names on the screen, and the seats of a saved game."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Collection, Sequence

from sequence_agents.play.coach import last_step
from sequence_agents.play.narration import deed
from sequence_env import Game
from sequence_env.record import Record, Seat
from sequence_env.render.scene import printable

PERSON = "person"


def sit_down(record: Record, labels: Sequence[str]) -> Record:
    """The record with `PERSON` or a bot's label in each seat, and its moves still their makers'."""
    step = last_step(record.game)

    def seated(old: Seat, label: str) -> Seat:
        if old.person if label == PERSON else (old.name, old.person) == (label, False):
            return old
        earlier = tuple(player for player in old.players if player.since < step)
        return Seat(label, label == PERSON, step, earlier)

    return Record(record.game, list(map(seated, _seats(record), labels)))


def _seats(record: Record) -> Sequence[Seat]:
    return record.seats or [Seat(f"Seat {seat}") for seat in range(record.game.rules.players)]


def screen_names(record: Record, step: int | None = None) -> list[str]:
    """A different name for each seat: of whoever plays it now, or after so many moves."""
    is_before_start = step is not None and step < 0  # as a sampled game's history is
    seats = _seats(Record(record.game) if is_before_start else record)
    people = sum(any(player.person for player in seat.players) for seat in seats)
    uses = Counter(name for seat in seats for name in {player.name for player in seat.players})

    def name(number: int, player: Seat) -> str:
        if player.person and player.name == PERSON:
            return "You" if people == 1 else f"Player {number + 1}"
        return printable(player.name if uses[player.name] == 1 else f"{player.name} {number + 1}")

    return [name(n, seat if step is None else seat.at(step)) for n, seat in enumerate(seats)]


def story(record: Record, game: Game, most: int) -> list[tuple[int, str]]:
    """The latest moves of the record's game, or of an earlier position of it: (seat, sentence)."""
    steps = enumerate(game.history, start=last_step(game) - len(game.history))
    return [
        (seat, f"{screen_names(record, step)[seat]} {deed(move)}.")
        for step, (seat, move) in deque(steps, most)
    ]


def takeovers(record: Record) -> list[str]:
    """A sentence for each time that a seat changed hands."""
    return [
        f"{screen_names(record, player.since)[number]} took over from "
        f"{screen_names(record, player.since - 1)[number]} at move {player.since + 1}."
        for number, seat in enumerate(_seats(record))
        for player in seat.players[1:]
    ]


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
