"""A tournament's moves as NumPy arrays, one row a move, for offline learning."""

import json
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from sequence_agents.arena.played import Played
from sequence_agents.arena.result import Result
from sequence_agents.arena.tally import Tally, first_games
from sequence_env import Batch, observation_layout
from sequence_env.core.api import NOBODY
from sequence_env.support.files import open_atomically
from sequence_env.variants import rules_from_dict

VERSION = 1
_GAMES_AT_ONCE = 256


def write_arrays(path: Path, result: Result, tallies: Sequence[Tally]) -> None:
    """An archive holds one array after another, so the games are replayed for each, in parts."""
    rules = rules_from_dict(result.settings["rules"])
    rows = sum(len(played.actions) for tally in tallies for played in tally.counted())
    columns: dict[str, tuple[Any, tuple[int, ...]]] = {
        "observations": (np.uint8, (observation_layout(rules).size,)),
        "masks": (np.bool_, (rules.action_count,)),
        "actions": (np.int64, ()),
        "returns": (np.float32, ()),
        "games": (np.int64, ()),
        "seats": (np.int8, ()),
        "entrants": (np.int16, ()),
    }
    constants = {
        "version": VERSION,
        "bots": result.settings["bots"],
        "rules": json.dumps(result.settings["rules"]),
        "scale": observation_layout(rules).scale,
    }
    with (
        open_atomically(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, (kind, shape) in columns.items():
            header = {"descr": np.dtype(kind).str, "fortran_order": False, "shape": (rows, *shape)}
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array_header_1_0(member, header)
                for tally, first_game in zip(tallies, first_games(tallies), strict=True):
                    for played in tally.counted():
                        for part in _replay(tally, first_game, played, name, shape):
                            member.write(part.astype(kind, copy=False).tobytes())
        for name, value in constants.items():
            with archive.open(f"{name}.npy", "w") as member:
                npy.write_array(member, np.asarray(value), allow_pickle=False)


def _replay(
    tally: Tally, first_game: int, played: Played, column: str, shape: tuple[int, ...]
) -> Iterator[NDArray[Any]]:
    starts = np.concatenate([[0], np.cumsum(played.outcomes["moves"], dtype=np.int64)])
    for first in range(0, len(played.games), _GAMES_AT_ONCE):
        part = slice(first, first + _GAMES_AT_ONCE)
        games, outcomes = played.games[part], played.outcomes[part]
        actions = played.actions[starts[first] : starts[first + len(games)]]
        lengths, offsets = outcomes["moves"].astype(np.int64), starts[part] - starts[first]
        batch = Batch(tally.plan.rules, len(games), autoreset=False)
        batch.deal(tally.plan.deal_seeds(games))
        seats = np.empty(len(actions), np.int64)
        seen = np.empty((len(actions), *shape), np.uint8)
        for move in range(lengths.max()):
            slots = np.flatnonzero(lengths > move)
            rows = offsets[slots] + move
            seats[rows] = batch.to_move[slots]
            if shape:
                seen[rows] = batch.observe(slots)[column == "masks"]
            batch.advance(actions[rows], slots)
        rewards = batch.rewards
        for slot in np.flatnonzero(outcomes["forfeiter"] != NOBODY).tolist():
            game = batch.game(slot)
            game.forfeit(int(outcomes["forfeiter"][slot]))
            rewards[slot] = game.rewards
        slots = np.repeat(np.arange(len(games)), lengths)
        columns: dict[str, NDArray[Any]] = {
            "actions": actions,
            "returns": rewards[slots, seats],
            "games": first_game + games.start + slots,
            "seats": seats,
            "entrants": np.array(tally.owners)[tally.plan.seatings(games)[slots, seats]],
        }
        yield columns.get(column, seen)
