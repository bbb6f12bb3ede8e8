"""Choosing among the weights that come with the package, and which boards weights can play."""

import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path

from sequence_agents.network.tables import list_tables
from sequence_agents.network.weights import Weights, check_fit, load_weights, rule_differences
from sequence_env import Rules
from sequence_env.errors import InputError

FOLDER = Path(__file__).parents[1] / "weights"  # ppo's
EXPERT_FOLDERS = (FOLDER / "expert", FOLDER)  # ppo's serve a board that has none of its own
_BOARD = {"board", "deck"}


@cache
def _all_shipped(folder: Path) -> dict[Path, Weights]:
    return {path: load_weights(path) for path in sorted(folder.glob("*.safetensors"))}


def _is_like(trained: Rules, played: Rules) -> bool:
    """The network names no cell and no card, but its sums depend on how many windows there are."""
    sizes = [(rules.line, *sorted((rules.rows, rules.columns))) for rules in (trained, played)]
    return sizes[0] == sizes[1]


def _is_other_board(trained: Rules, played: Rules) -> bool:
    return not _BOARD.isdisjoint(rule_differences(trained, played))


@cache
def _nearest_table(trained: Rules, tables: str, rules: Rules) -> tuple[tuple[int, int], Rules]:
    """The distance to the most similar table at which a network learnt, and its rules there."""
    distances = {
        (abs(table.teams - rules.teams), abs(table.players - rules.players)): table
        for table in list_tables(trained, tables)
    }
    return min(distances.items())


def _nearest(rules: Rules, folders: tuple[Path, ...]) -> Path | None:
    for folder in folders:
        distances = {
            path: _nearest_table(w.rules, w.options.get("tables", ""), rules)[0]
            for path, w in _all_shipped(folder).items()
            if _is_like(w.rules, rules)
        }
        if distances:
            return min(distances, key=distances.__getitem__)
    return None


def shipped_weights(rules: Rules, folders: tuple[Path, ...] = (FOLDER,)) -> Weights:
    """Those trained on a board of this size and line, at the most similar table."""
    if (path := _nearest(rules, folders)) is None:
        raise InputError(
            f"the shipped weights were trained for other rules: none has the board's size and the "
            f"line of {rules!r}. Train your own with 'sequence train' and add @weights=RUN, or use "
            "'search', which needs none"
        )
    weights = _all_shipped(path.parent)[path]
    if _is_other_board(weights.rules, rules):
        _say_once(weights.rules.name, rules)
    return weights


def check_playable(weights: Weights, rules: Rules, source: object) -> None:
    """As `check_fit`, but a window network may play a turned or rearranged board."""
    if weights.policy == "window":
        table = _nearest_table(weights.rules, weights.options.get("tables", ""), rules)[1]
        weights = replace(weights, rules=table)
    others = rule_differences(weights.rules, rules).keys() - _BOARD - {"claims"}
    if others or weights.policy != "window" or not _is_like(weights.rules, rules):
        check_fit(weights, rules, source)
    elif _is_other_board(weights.rules, rules):
        _say_once(weights.rules.name, rules)


@cache
def _say_once(trained: str, rules: Rules) -> None:
    warnings.warn(
        f"the network learnt on the board and deck of {trained}, and these are different; it names "
        "no cell and no card, so it plays them all the same",
        stacklevel=4,
    )
