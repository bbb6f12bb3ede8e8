"""Versioned JSON records of games; docs/records.md describes the format."""

from sequence_env.record.storage import RecordFile, iter_games, load_games, save_games
from sequence_env.record.text import dumps, loads

__all__ = ["RecordFile", "dumps", "iter_games", "load_games", "loads", "save_games"]
