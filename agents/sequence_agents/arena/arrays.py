"""A tournament's moves as NumPy arrays, one row a move, for offline learning."""

import json
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from sequence_agents.arena.played import Played
from sequence_agents.arena.result import Result
from sequence_agents.arena.runner import Runner
from sequence_agents.arena.tally import Tally, first_games
from sequence_env import Batch, observation_layout
from sequence_env.core.api import NOBODY
from sequence_env.support.files import open_atomically
from sequence_env.variants import rules_from_dict

VERSION = 1
_GAMES_AT_ONCE, _HISTORY = 256, 16
# What the mover has before it, from a batch and some of its slots.
_POSITIONS: dict[str, Callable[[Batch, Any], NDArray[Any]]] = {
    "observations": lambda batch, slots: batch.observe(slots)[0],
    "masks": lambda batch, slots: batch.observe(slots)[1],
    "history": Batch.history,
    "hands": Batch.hands,
}
_MOVES = {"actions": "i8", "returns": "f4", "games": "i8", "seats": "i1", "entrants": "i2"}


def write_arrays(path: Path, result: Result, tallies: Sequence[Tally], runner: Runner) -> None:
    """An archive holds one array after another, so the games are replayed for each, in parts."""
    rules = rules_from_dict(result.settings["rules"])
    rows = sum(len(played.actions) for tally in tallies for played in tally.counted())
    examples = {
        name: read(Batch(rules, 1, history=_HISTORY), None) for name, read in _POSITIONS.items()
    }
    examples |= {name: np.empty(1, kind) for name, kind in _MOVES.items()}
    parts = partial(_parts, tallies)
    firsts = ((t, 0, played.part(range(1))) for t, _, played in parts() if played.first == 0)
    if not all(np.isnan(values).all() for values in list(_values(firsts, runner))):
        examples["values"] = np.empty((1, rules.action_count), np.float32)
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
        for name, example in examples.items():
            header = npy.header_data_from_array_1_0(example) | {"shape": (rows, *example.shape[1:])}
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array_header_1_0(member, header)
                column = _values(parts(), runner) if name == "values" else None
                for part in column or (_replay(*part, name) for part in parts()):
                    member.write(part.astype(example.dtype, copy=False).tobytes())
        for name, value in constants.items():
            with archive.open(f"{name}.npy", "w") as member:
                npy.write_array(member, np.asarray(value), allow_pickle=False)


def _parts(tallies: Sequence[Tally]) -> Iterator[tuple[Tally, int, Played]]:
    """Each with its fixture's tally, and the number in the result of that fixture's first game."""
    for tally, first_game in zip(tallies, first_games(tallies), strict=True):
        for played in tally.counted():
            for first in range(0, len(played.games), _GAMES_AT_ONCE):
                yield tally, first_game, played.part(played.games[first : first + _GAMES_AT_ONCE])


def _values(parts: Iterator[tuple[Tally, int, Played]], runner: Runner) -> Iterator[NDArray[Any]]:
    """A league's bot that is not at hand has none."""
    calls = ((t.fixture, list(map(runner.places.get, t.members)), part) for t, _, part in parts)
    return runner.map("value_moves", calls)


def _replay(tally: Tally, first_game: int, played: Played, column: str) -> NDArray[Any]:
    games, outcomes, actions, fixture = played.games, played.outcomes, played.actions, tally.fixture
    lengths = outcomes["moves"].astype(np.int64)
    offsets, read = np.cumsum(lengths) - lengths, _POSITIONS.get(column)
    history = _HISTORY * (column == "history")
    batch = Batch(tally.terms.rules, len(games), autoreset=False, history=history)
    batch.deal(fixture.deal_seeds(games))
    seats = np.empty(len(actions), np.int64)
    seen = read(batch, [0]).repeat(len(actions), axis=0) if read else seats
    for move in range(lengths.max()):
        slots = np.flatnonzero(lengths > move)
        rows = offsets[slots] + move
        seats[rows] = batch.to_move[slots]
        if read:
            seen[rows] = read(batch, slots)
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
        "entrants": np.array(fixture.owners)[fixture.seating_rows(games)[slots, seats]],
    }
    return columns.get(column, seen)
