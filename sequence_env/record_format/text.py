"""Records as JSON text, one or many to a file."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sequence_env.errors import RecordError, brief
from sequence_env.position.whole_state import Whole, WholeState
from sequence_env.record_format.document import Seat, from_document, to_document
from sequence_env.support.files import check_decoded, open_text

MAX_RECORD = 2**24  # characters, about half a million moves
_TOO_LONG = f"one record holds at most {MAX_RECORD:,} characters"
_OPENS = re.compile("\ufeff?{")  # only a record's own brace stands at the start of a line
_WIDTH = 100
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_MOVES = re.compile(rf'"moves"\s*:\s*\[((?:\s*{_STRING}\s*,?)*+)')
_HISTORY = re.compile(rf'"history"\s*:\s*\[((?:\s*\[\s*\d+\s*,\s*{_STRING}\s*\]\s*,?)*+)')


def write_record(
    game: WholeState, seats: Sequence[Seat] | None = None, *, pretty: bool = False
) -> str:
    document = to_document(game, seats)
    if pretty:
        return _lay_out(document, "") + "\n"
    return json.dumps(document, ensure_ascii=False, separators=(",", ":"))


def read_record(
    kind: type[Whole], text: str, place: str = ""
) -> tuple[Whole, Sequence[Seat] | None]:
    """The game, of that class, and who sat where. A `RecordError` begins with `place`."""
    text = check_decoded(text, place or "the record", RecordError).lstrip("\ufeff").rstrip()
    try:
        return from_document(kind, _parse(text))
    except RecursionError:
        cause = "this is not a game record: it is nested too deeply"
    except RecordError as error:
        cause = str(error) if text else "the record is empty"
    raise RecordError(f"{place}: {cause}" if place else cause)


def split_records(source: Path | bytes, place: str) -> Iterator[tuple[int, str]]:
    """Each record's first line and its text. A damaged one leaves the others their numbers."""
    first, text = 0, ""
    raw = io.BytesIO(source) if isinstance(source, bytes) else io.FileIO(str(source))
    with open_text(io.BufferedReader(raw)) as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_RECORD + 1), ""), 1):
            if text and _OPENS.match(line) and not text.rstrip().endswith(":"):
                yield first, text
                text = ""
            first = first if text else number
            text += line if text or line.strip() else ""
            if len(text) > MAX_RECORD:
                raise RecordError(f"{place}, line {first}: {_TOO_LONG}")
            if first == number and line.rstrip().endswith("}"):
                yield first, text
                text = ""
    if text:
        yield first, text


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
