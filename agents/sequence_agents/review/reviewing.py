"""Going through a file of records, one game at a time."""

from __future__ import annotations

import heapq
import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import islice

from sequence_agents.play.coach import Decision, decisions
from sequence_agents.play.menu import find_coach
from sequence_agents.play.seating import open_hands
from sequence_agents.review.losses import Losses
from sequence_env.errors import InputError, RecordError, suggest
from sequence_env.record import Record, RecordFile, Seat
from sequence_env.support.arguments import check_count

_MOST_HINTED = 30
_MOST_EXPLAINED = 10


@dataclass(frozen=True)
class CostlyMove:
    """A move that is worse than the coach's, by more than the coach's noise.

    Attributes:
        game: Its game's number in the file, from 0.
        move: How many moves came before it in the record.
        seat: Who made it.
        played: The move, as text.
        better: The coach's.
        played_chance: The team's chance to win after `played`.
        better_chance: That after `better`.
        coach: The name of the bot that judged it.
    """

    game: int
    move: int
    seat: int
    played: str
    better: str
    played_chance: float
    better_chance: float
    coach: str

    @property
    def loss(self) -> float:
        """The chance to win that it gave away."""
        return self.better_chance - self.played_chance


@dataclass
class BotReview:
    """One bot's moves, or one person's.

    Attributes:
        losses: Of all of them.
        by_kind: By the `Move.kind` that was played.
        worst: The costliest mistakes, worst first, and at most one from a game.
    """

    losses: Losses = field(default_factory=Losses)
    by_kind: dict[str, Losses] = field(default_factory=dict)
    worst: list[CostlyMove] = field(default_factory=list)


@dataclass
class Review:
    """What the moves in a file cost.

    Attributes:
        path: The file.
        games: How many of its games were judged.
        coaches: The names of the bots that judged them; only several if the rules differ.
        bots: By name. In a record that names nobody, they are `"seat 0"`, `"seat 1"` and so on.
        skipped: How many damaged games were left out.
        damage: What is wrong with each of the first ten of those.
    """

    path: str
    games: int = 0
    coaches: list[str] = field(default_factory=list)
    bots: dict[str, BotReview] = field(default_factory=dict)
    skipped: int = 0
    damage: list[str] = field(default_factory=list)


def review_records(
    path: str | os.PathLike[str],
    *,
    bots: Collection[str] = (),
    coach: str | None = None,
    games: int | None = None,
    worst: int = 5,
) -> Review:
    """Judge each move in a file of records, from its mover's own view.

    Args:
        path: One record or many. Only one is in memory at a time.
        bots: The names whose moves to judge. By default, everyone's.
        coach: A bot whose values are chances to win. By default `champion`, or `search` on rules
            that no network fits.
        games: Stop after so many. By default, all.
        worst: How many moves to list for each bot.

    Returns:
        Each bot's losses and its worst moves.

    Raises:
        InputError: If every record is damaged, the coach cannot judge, or a name made no move.
        OSError: If the file cannot be read.

    Example:
        >>> from sequence_env import Game, load_rules
        >>> chips, hands = {"b1": 0, "c1": 0}, [["giraffe", "panda"], ["fox"]]
        >>> game = Game.from_position(load_rules("kids"), chips, hands=hands)
        >>> game.play("panda a3")
        >>> game.save("missed.json")
        >>> review_records("missed.json", coach="search").bots["seat 0"].worst[0].better
        'giraffe d1'
    """
    review = Review(os.fspath(path))
    for _ in add_games(review, bots=bots, coach=coach, games=games, worst=worst):
        pass
    return review


def add_games(
    review: Review, *, bots: Collection[str], coach: str | None, games: int | None, worst: int
) -> Iterator[None]:
    """As `review_records`, but it pauses after each game, when `review` is whole so far."""
    limit = None if games is None else check_count("games", games)
    worst = check_count("worst", worst)
    wanted = {bots} if isinstance(bots, str) else set(bots)
    coach_for = lru_cache(maxsize=8)(partial(find_coach, coach))
    others: dict[str, None] = {}

    def chosen() -> Iterator[tuple[int, Record, dict[int, Seat]]]:
        for number, record in enumerate(RecordFile(review.path).each()):
            if isinstance(record, RecordError):
                review.skipped += 1
                review.damage = [*review.damage, str(record)][:_MOST_EXPLAINED]
                continue
            seats = _open_seats(record)
            names = [player.name for seat in seats.values() for player in seat.players]
            if len(others) < _MOST_HINTED:
                others.update(dict.fromkeys(names))
            if wanted.intersection(names) if wanted else names:
                yield number, record, seats

    def is_judged(seats: dict[int, Seat], step: int, seat: int) -> bool:
        return seat in seats and (not wanted or seats[seat].at(step).name in wanted)

    for number, record, seats in islice(chosen(), limit):
        label, analyst = coach_for(record.game.rules)
        made: dict[str, list[Decision]] = defaultdict(list)
        for decision in decisions(analyst, record.game, partial(is_judged, seats)):
            if decision.advice.unit != "chance":
                raise InputError(f"{label} does not value moves in chances to win; try search")
            made[seats[decision.seat].at(decision.step).name].append(decision)
        for name, own in made.items():
            bot = review.bots.setdefault(name, BotReview())
            _add_losses(bot, own)
            mistakes = [_as_costly(d, number, label) for d in own if d.advice.is_mistake(d.played)]
            bot.worst = _costliest(worst, bot.worst + _costliest(1, mistakes))
        review.games += bool(made)
        review.coaches = list(dict.fromkeys([*review.coaches, label]))
        yield
    if review.damage and not others:
        raise RecordError(review.damage[0])
    if review.games != limit and (missing := sorted(wanted - review.bots.keys())) and others:
        hint = "" if missing[0] in others else f"; {suggest(missing[0], others)}"
        raise InputError(f"{review.path} has no move by {missing[0]!r}{hint}")
    if not review.bots:
        raise InputError(f"{review.path} has no move to judge")


def _open_seats(record: Record) -> dict[int, Seat]:
    """By number. A better move gives away a hand, so a person's opponents wait until the end."""
    seats = record.seats
    return {seat: seats[seat] if seats else Seat(f"seat {seat}") for seat in open_hands(record)}


def _costliest(count: int, moves: list[CostlyMove]) -> list[CostlyMove]:
    return heapq.nlargest(count, moves, key=lambda move: move.loss)


def _add_losses(bot: BotReview, own: list[Decision]) -> None:
    bot.losses.add_game([decision.cost for decision in own])
    for kind in dict.fromkeys(decision.played.kind for decision in own):
        losses = [decision.cost for decision in own if decision.played.kind == kind]
        bot.by_kind.setdefault(kind, Losses()).add_game(losses)


def _as_costly(decision: Decision, game: int, coach: str) -> CostlyMove:
    played, better, value = decision.played, decision.best, decision.advice.value
    place = game, decision.step, decision.seat
    return CostlyMove(*place, str(played), str(better), value(played), value(better), coach)
