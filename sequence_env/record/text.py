"""One record as JSON text."""

import json
import re
from typing import Any

from sequence_env.errors import RecordError, brief
from sequence_env.game import Game
from sequence_env.record.document import Record, from_document, to_document
from sequence_env.support.files import decode_text

_WIDTH = 100
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_MOVES = re.compile(rf'"moves"\s*:\s*\[((?:\s*{_STRING}\s*,?)*+)')
_HISTORY = re.compile(rf'"history"\s*:\s*\[((?:\s*\[\s*\d+\s*,\s*{_STRING}\s*\]\s*,?)*+)')


def dumps(game: Game | Record, *, pretty: bool = False) -> str:
    """The record of a game, as JSON text. It shows every hand.

    Args:
        game: A game, or a `Record`, which also names who sat where.
        pretty: Lay it out over many lines, as `Game.save` does.

    Returns:
        One line without its end, unless `pretty`.

    Raises:
        TypeError: If `game` is neither. A `View` has no record.

    Example:
        >>> from sequence_env import Game, load_rules
        >>> game = Game(load_rules("kids"), seed=7)
        >>> loads(dumps(game)).hands == game.hands
        True
    """
    document = to_document(game if isinstance(game, Record) else Record(game))
    if pretty:
        return _lay_out(document, "") + "\n"
    return json.dumps(document, ensure_ascii=False, separators=(",", ":"))


def loads(text: str | bytes) -> Game:
    """The game in one record's text, replayed move by move.

    Args:
        text: What `dumps` gave. Bytes are UTF-8, or UTF-16 or UTF-32 with a byte-order mark.

    Returns:
        A game that goes on as the saved one would. `RecordFile` also gives its seats.

    Raises:
        RecordError: If the record is cut off, edited or of a newer version. It names the move.
    """
    if isinstance(text, bytes | bytearray):
        text = decode_text(bytes(text), "the record", RecordError)
    if not isinstance(text, str):
        raise TypeError(f"a record's text is str or bytes, not {type(text).__name__}")
    return read_record(text).game


def read_record(text: str) -> Record:
    text = text.lstrip("\ufeff").rstrip()
    if not text:
        raise RecordError("the record is empty")
    try:
        return from_document(_parse(text))
    except RecursionError:
        raise RecordError("this is not a game record: it is nested too deeply") from None


def _parse(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_refuse_doubled_keys)
    except json.JSONDecodeError as error:
        raise RecordError(_explain_broken(text, error)) from None
    except ValueError as error:  # The parser's own, for a number of thousands of digits.
        raise RecordError(str(error)) from None


def _lay_out(value: Any, margin: str) -> str:
    """As `json.dumps` with an indent, but a row of the board or a hand stays on one line."""
    flat, inner = json.dumps(value, ensure_ascii=False), margin + "  "
    if len(inner + flat) <= _WIDTH or not isinstance(value, dict | list):
        return flat
    if isinstance(value, list):
        (opening, closing), parts = "[]", [_lay_out(part, inner) for part in value]
    else:
        opening, closing = "{", "}"
        parts = [f"{_lay_out(key, '')}: {_lay_out(part, inner)}" for key, part in value.items()]
    return f"{opening}\n{inner}" + f",\n{inner}".join(parts) + f"\n{margin}{closing}"


def _refuse_doubled_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise RecordError(f"the record has the key {brief(key)} twice")
        found[key] = value
    return found


def _explain_broken(text: str, error: json.JSONDecodeError) -> str:
    if not text.lstrip().startswith("{"):
        return "this is not a game record: it is not a JSON object"
    if error.msg == "Extra data":
        return "more follows the first record; sequence_env.record.load_games reads many"
    readable = text[: error.pos]
    lists = (pattern.search(readable) for pattern in (_HISTORY, _MOVES))
    moves = sum(len(re.findall(_STRING, found[1])) for found in lists if found)
    where = f"after move {moves}" if moves else "before move 1"
    in_last_value = re.fullmatch(r"[\w.\\-]*", text[error.pos :])
    if in_last_value or error.msg.startswith("Unterminated"):
        return f"the record is cut off {where}"
    place = f"line {error.lineno}, column {error.colno}"
    return f"the record is not valid JSON {where}, at {place}: {error.msg.removesuffix(' at')}"
