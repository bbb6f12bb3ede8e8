"""A record as plain data: writing one, and replaying one with every part checked."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import msgspec

from sequence_env.errors import InputError, RecordError, brief, key_fault
from sequence_env.moves import Move, notation
from sequence_env.position.whole_state import Whole, WholeState, from_state, rewound
from sequence_env.record_format.snapshot import describe, read_pairs, restore
from sequence_env.variants import Rules, rules_from_dict, rules_to_dict

# Version 2 adds the seats, and 3 their takeovers. The lowest that will do is written.
FORMAT, VERSION = "sequence-env record", 3
_KEYS = ("format", "version", "rules", "start", "moves", "result", "checks")
_CHECK_KEYS = ("rules", "start", "moves", "end")
_RESULT_KEYS = ("status", "winner", "forfeiter", "moves")
_EXACT_IN_JSON = 2**53  # JavaScript and jq round larger numbers


@dataclass(frozen=True)
class Seat:
    """Who sat in one seat, at the record's end.

    Attributes:
        name: A bot's or a person's name. It is only text: no bot is ever loaded from it.
        person: Whether a person played the seat.
        since: How many of the record's moves had been made when this player took the seat.
        earlier: Those who had it before, in order, as when `greedy` took over from a failed bot.

    Example:
        >>> seat = Seat("greedy", since=3, earlier=(Seat("mine.py:Bot"),))
        >>> seat.at(2).name, seat.at(3).name
        ('mine.py:Bot', 'greedy')
    """

    name: str
    person: bool = False
    since: int = 0
    earlier: tuple[Seat, ...] = ()

    @property
    def players(self) -> list[Seat]:
        """All who had the seat, from the first to this one, each without `earlier`."""
        return [*self.earlier, Seat(self.name, self.person, self.since)]

    def at(self, step: int) -> Seat:
        """Who had the seat at one moment.

        Args:
            step: How many of the record's moves had been made.

        Returns:
            One of `players`.
        """
        return [player for player in self.players if player.since <= max(step, 0)][-1]


class _Seats(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    names: list[str]
    people: list[int]
    # The seat, the moves made until then, the name of whoever left it, and if that was a person.
    takeovers: list[tuple[int, int, str, bool]] = []


def check_seats(seats: Sequence[Seat], rules: Rules) -> tuple[Seat, ...]:
    seats = tuple(seats)
    for seat in seats:
        if not isinstance(seat, Seat) or not isinstance(seat.name, str):
            raise TypeError(f"each seat must be a Seat with a name, not {brief(seat)}")
        starts = [player.since for player in seat.players]
        if starts[0] != 0 or any(later <= start for start, later in pairwise(starts)):
            raise InputError(f"a seat's players must begin at move 0 and in order, not {starts}")
    if len(seats) != rules.players:
        raise InputError(f"the game has {rules.players} seats, not {len(seats)}")
    return seats


def to_document(game: WholeState, seating: Sequence[Seat] | None) -> dict[str, Any]:
    start, history = rewound(game), game.history
    rules, earlier = rules_to_dict(game.rules), len(start.history)
    seats = {} if seating is None else {"seats": _describe_seats(seating)}
    return {
        "format": FORMAT,
        "version": 1 if seating is None else 3 if "takeovers" in seats["seats"] else 2,
        **seats,
        "rules": rules,
        "start": _describe_start(start),
        "moves": [str(move) for _, move in history[earlier:]],
        "result": _result(game),
        "checks": {
            **{key: _digest(value) for key, value in seats.items()},
            "rules": _digest(rules),
            "start": _digest([start.seed, describe(start)]),
            "moves": " ".join(_move_check(n, *entry) for n, entry in enumerate(history, start=1)),
            "end": _digest([_result(game), describe(game)]),
        },
    }


def from_document(kind: type[Whole], record: Any) -> tuple[Whole, Sequence[Seat] | None]:
    """The game, of that class, and who sat where."""
    _check_outline(record)
    checks = record["checks"]
    with _blaming("the rules"):
        written = json.dumps(record["rules"], sort_keys=True)
        rules = _read_rules(written)
        # Of the rules as they were written, so that the check outlives a new key of `Rules`.
        _confirm(_digest(record["rules"]) == checks["rules"], "they were edited")
    move_checks = checks["moves"].split()
    game = _read_start(kind, rules, record["start"], move_checks)
    with _blaming("the start, before the first move"):
        unchanged = _digest([game.seed, describe(game)]) == checks["start"]
        _confirm(unchanged, "its seed or position was edited")
    number = len(game.history)
    for text in record["moves"]:
        number += 1
        with _blaming(f"move {number}"):
            seat, move = game.to_move, _read_move(rules, text)
            game.play(move)
            _confirm_move(move_checks, number, seat, move)
    with _blaming(f"move {number + 1}"):
        cause = f"it is missing; the record is cut off after {number} of {len(move_checks)} moves"
        _confirm(number == len(move_checks), cause)
    with _blaming(f"the result, after move {number}"):
        _finish(game, record["result"], checks["end"])
    if "seats" not in record:
        return game, None
    with _blaming("the seats"):
        _confirm(_digest(record["seats"]) == checks["seats"], "they were edited")
        return game, check_seats(list(_read_seats(record["seats"])), rules)


def _digest(value: Any) -> str:
    return hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=8).hexdigest()


def _move_check(number: int, seat: int, move: Move) -> str:
    return hashlib.blake2b(f"{number} {seat} {move}".encode(), digest_size=4).hexdigest()


def _describe_seats(seats: Sequence[Seat]) -> Any:
    def name(seat: Seat) -> str:  # One taken from a file's may hold bytes that UTF-8 cannot write.
        return seat.name.encode(errors="backslashreplace").decode()

    people = [number for number, seat in enumerate(seats) if seat.person]
    takeovers = [
        (number, after.since, name(before), bool(before.person))
        for number, seat in enumerate(seats)
        for before, after in pairwise(seat.players)
    ]
    return msgspec.to_builtins(_Seats(list(map(name, seats)), people, takeovers))


def _read_seats(written: Any) -> Iterator[Seat]:
    try:
        seats = msgspec.convert(written, _Seats)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None
    for number, name in enumerate(seats.names):
        since, earlier = 0, []
        for _, until, before, person in (each for each in seats.takeovers if each[0] == number):
            earlier.append(Seat(before, person, since))
            since = until
        yield Seat(name, number in seats.people, since, tuple(earlier))


def _describe_start(start: WholeState) -> dict[str, Any]:
    if start.seed is not None:
        return {"seed": start.seed if start.seed < _EXACT_IN_JSON else str(start.seed)}
    history = [[seat, str(move)] for seat, move in start.history]
    return {"position": describe(start), "history": history}


def _result(game: WholeState) -> dict[str, Any]:
    if game.forfeiter is not None:
        status = "forfeited"
    elif game.is_over:
        status = "truncated" if game.truncated else "drawn" if game.winner is None else "won"
    else:
        status = "unfinished"
    values = (status, game.winner, game.forfeiter, len(game.history))
    return dict(zip(_RESULT_KEYS, values, strict=True))


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except (InputError, TypeError) as error:
        raise RecordError(f"{place}: {error}") from None


def _confirm(holds: bool, cause: str) -> None:
    if not holds:
        raise InputError(cause)


def _check_outline(record: Any) -> None:
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise RecordError(f'this is not a game record: it lacks "format": "{FORMAT}"')
    version = record.get("version")
    if type(version) is not int or version < 1:
        raise RecordError(f"the record's version must be a number from 1, not {brief(version)}")
    if version > VERSION:
        raise RecordError(
            f"the record has version {brief(version)}, which is newer than the version "
            f"{VERSION} that this sequence-env reads; upgrade sequence-env"
        )
    added = ("seats",) if version > 1 else ()
    if fault := key_fault(record, _KEYS + added):
        raise RecordError(f"the record's fields {fault}")
    if fault := key_fault(record["checks"], _CHECK_KEYS + added):
        raise RecordError(f"the record's checks {fault}")
    if not all(isinstance(check, str) for check in record["checks"].values()):
        raise RecordError("the record's checks must be text")
    if not isinstance(record["moves"], list):
        raise RecordError(f"the record's moves must be a list, not {brief(record['moves'])}")


@lru_cache(maxsize=16)
def _read_rules(written: str) -> Rules:
    """Cached, so that the games of one file share their rules."""
    return rules_from_dict(json.loads(written))


def _read_move(rules: Rules, text: Any) -> Move:
    _confirm(isinstance(text, str), "a move in a record is its text")
    return notation(rules).read(text)


def _confirm_move(move_checks: list[str], number: int, seat: int, move: Move) -> None:
    if number > len(move_checks):
        raise InputError(f"{move} was added by an edit; {len(move_checks)} moves have a check")
    if move_checks[number - 1] != _move_check(number, seat, move):
        raise InputError(f"{move} does not match its check; the record was edited")


def _read_start(kind: type[Whole], rules: Rules, start: Any, move_checks: list[str]) -> Whole:
    with _blaming("the start, before the first move"):
        dealt = isinstance(start, dict) and "seed" in start
        if fault := key_fault(start, ("seed",) if dealt else ("position", "history")):
            raise InputError(f"its fields {fault}")
        if dealt:
            seed = start["seed"]
            if isinstance(seed, str) and re.fullmatch("[0-9]{1,19}", seed):
                seed = int(seed)
            _confirm(type(seed) is int, f"the seed must be a whole number, not {brief(seed)}")
            return kind(rules, seed)
        state = restore(rules, start["position"])
        history = read_pairs("history", start["history"], rules)
    log = bytearray()
    for number, (seat, text) in enumerate(history, start=1):
        with _blaming(f"move {number}"):
            move = _read_move(rules, text)
            _confirm_move(move_checks, number, seat, move)
        log += notation(rules).log_entry(seat, move)
    return from_state(kind, rules, state, bytes(log))


def _finish(game: WholeState, result: Any, check: str) -> None:
    if fault := key_fault(result, _RESULT_KEYS):
        raise InputError(f"its fields {fault}")
    if result["forfeiter"] is not None and game.forfeiter is None:
        game.forfeit(result["forfeiter"])
    replayed = _result(game)
    for key, value in replayed.items():
        if result[key] != value or type(result[key]) is not type(value):
            raise InputError(
                f"it has {key} {brief(result[key])}, but the replay gives {value!r}; "
                "the record was edited or cut off"
            )
    unchanged = _digest([replayed, describe(game)]) == check
    _confirm(unchanged, "the last position does not match its check; the record was edited")
