"""A record as plain data: writing one, and replaying one with every part checked."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sequence_env.errors import InputError, RecordError, brief, key_fault
from sequence_env.moves import Move, notation
from sequence_env.position.whole_state import Whole, WholeState, from_state, rewound
from sequence_env.record_format.snapshot import describe, read_pairs, restore
from sequence_env.variants import Rules, rules_from_dict, rules_to_dict

FORMAT, VERSION = "sequence-env record", 2  # which adds the seats; without them, 1 is written
_KEYS = ("format", "version", "rules", "start", "moves", "result", "checks")
_CHECK_KEYS = ("rules", "start", "moves", "end")
_RESULT_KEYS = ("status", "winner", "forfeiter", "moves")
_EXACT_IN_JSON = 2**53  # JavaScript and jq round larger numbers


@dataclass(frozen=True)
class Seat:
    """Who sat in one seat.

    Attributes:
        name: A bot's or a person's name. It is only text: no bot is ever loaded from it.
        person: Whether a person played the seat.
    """

    name: str
    person: bool = False


def check_seats(seats: Sequence[Seat], rules: Rules) -> tuple[Seat, ...]:
    seats = tuple(seats)
    for seat in seats:
        if not isinstance(seat, Seat) or not isinstance(seat.name, str):
            raise TypeError(f"each seat must be a Seat with a name, not {brief(seat)}")
    if len(seats) != rules.players:
        raise InputError(f"the game has {rules.players} seats, not {len(seats)}")
    return seats


def to_document(game: WholeState, seating: Sequence[Seat] | None) -> dict[str, Any]:
    start, history = rewound(game), game.history
    rules, earlier = rules_to_dict(game.rules), len(start.history)
    seats = {} if seating is None else {"seats": _describe_seats(seating)}
    return {
        "format": FORMAT,
        "version": VERSION if seats else 1,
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
        return game, check_seats(_read_seats(record["seats"]), rules)


def _digest(value: Any) -> str:
    return hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=8).hexdigest()


def _move_check(number: int, seat: int, move: Move) -> str:
    return hashlib.blake2b(f"{number} {seat} {move}".encode(), digest_size=4).hexdigest()


def _describe_seats(seats: Sequence[Seat]) -> dict[str, Any]:
    # A name taken from a file's may hold bytes that UTF-8 cannot write.
    names = [seat.name.encode(errors="backslashreplace").decode() for seat in seats]
    return {"names": names, "people": [number for number, seat in enumerate(seats) if seat.person]}


def _read_seats(seats: Any) -> list[Seat]:
    if fault := key_fault(seats, ("names", "people")):
        raise InputError(f"their fields {fault}")
    _confirm(all(isinstance(part, list) for part in seats.values()), "their fields must be lists")
    return [Seat(name, number in seats["people"]) for number, name in enumerate(seats["names"])]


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
