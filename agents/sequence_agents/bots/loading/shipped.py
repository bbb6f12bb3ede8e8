"""Choosing among the weights that come with the package."""

from functools import cache
from pathlib import Path

from sequence_agents.network.weights import Weights, load_weights, rule_differences
from sequence_env import Rules
from sequence_env.errors import InputError

FOLDER = Path(__file__).parents[1] / "weights"
_DEFINING = {"board", "deck", "line"}


@cache
def _all_shipped() -> list[Weights]:
    return [load_weights(path) for path in sorted(FOLDER.glob("*.safetensors"))]


def shipped_weights(rules: Rules) -> Weights:
    """Those trained on the same board, deck and line, at the most similar table."""
    fitting = [w for w in _all_shipped() if _DEFINING.isdisjoint(rule_differences(w.rules, rules))]
    if not fitting:
        raise InputError(
            f"the shipped weights were trained for other rules: none has the board, deck and line "
            f"of {rules!r}. Train your own with 'sequence train' and add @weights=RUN, or use "
            "'search', which needs none"
        )

    def distance(weights: Weights) -> tuple[int, int]:
        return abs(weights.rules.teams - rules.teams), abs(weights.rules.players - rules.players)

    return min(fitting, key=distance)
