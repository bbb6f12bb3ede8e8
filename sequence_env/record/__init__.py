"""Versioned JSON records of games; docs/records.md describes the format."""

from sequence_env.record.storage import iter_games, load_games, save_games
from sequence_env.record.text import dumps, loads

__all__ = ["dumps", "iter_games", "load_games", "loads", "save_games"]
