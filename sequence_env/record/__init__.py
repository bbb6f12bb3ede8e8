"""Versioned JSON records of games; docs/reference/records.md describes the format."""

from sequence_env.record.one_record import Record, dumps, loads
from sequence_env.record.storage import RecordFile, iter_games, load_games, save_game, save_games
from sequence_env.record_format.document import Seat

__all__ = [
    "Record",
    "RecordFile",
    "Seat",
    "dumps",
    "iter_games",
    "load_games",
    "loads",
    "save_game",
    "save_games",
]
