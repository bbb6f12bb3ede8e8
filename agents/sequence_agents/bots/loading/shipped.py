"""Choosing among the weights that come with the package."""

from functools import cache
from pathlib import Path

from sequence_agents.network.weights import Weights, has_same_size, load_weights, table_distance
from sequence_env import Rules
from sequence_env.errors import InputError

FOLDER = Path(__file__).parents[1] / "weights"  # ppo's
EXPERT_FOLDERS = (FOLDER / "expert", FOLDER)  # ppo's serve a board that has none of its own


@cache
def _all_shipped(folder: Path) -> dict[Path, Weights]:
    return {path: load_weights(path) for path in sorted(folder.glob("*.safetensors"))}


@cache
def _nearest(rules: Rules, folders: tuple[Path, ...]) -> Path | None:
    """A network names no cell and no card, but its sums depend on how many windows there are."""
    for folder in folders:
        distances = {
            path: table_distance(weights.nearest_table(rules), rules)
            for path, weights in _all_shipped(folder).items()
            if has_same_size(weights.rules, rules)
        }
        if distances:
            return min(distances, key=distances.__getitem__)
    return None


def shipped_weights(rules: Rules, folders: tuple[Path, ...] = (FOLDER,)) -> Weights:
    """Those trained on a board of this size, under the most similar rules."""
    if (path := _nearest(rules, folders)) is None:
        raise InputError(
            f"no shipped network learnt a board of {rules.rows} × {rules.columns}. Train your own "
            "with 'sequence train' and add @weights=RUN, or use 'search', which needs none"
        )
    return _all_shipped(path.parent)[path]


def has_suitable_network(rules: Rules) -> bool:
    """Whether `expert` learnt this line, and the heart if there is one. If not, prefer `search`."""
    path = _nearest(rules, EXPERT_FOLDERS)
    return path is not None and not any(
        table_distance(_all_shipped(path.parent)[path].rules, rules)[:2]
    )
