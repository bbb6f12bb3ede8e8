"""The game's value under best play, from the linear programme of its sequence form."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import dok_array, hstack

from sequence_agents.exact.tree import Node, build_tree
from sequence_env import Rules
from sequence_env.support.arguments import check_index


def game_value(rules: Rules, peeking: Collection[int] = ()) -> float:
    """Find what a small game is worth when both seats play as well as can be.

    Args:
        rules: For two players, and about as small as `tiny`.
        peeking: The seats that see both hands, as both seats know.

    Returns:
        Seat 0's mean reward, from −1 to 1.

    Raises:
        InputError: The game tree has over a million nodes, there are more than two players, or
            a peeking seat is not 0 or 1.

    Example:
        >>> from sequence_env import load_rules
        >>> round(game_value(load_rules("tiny")), 6)
        0.25
    """
    for seat in peeking:
        check_index("a peeking seat", seat, 2)
    # A sequence is a seat's own decisions so far; number 0 is the empty one. Each information
    # state extends one sequence, its parent, by each of its actions.
    decisions: list[dict[Any, tuple[int, range]]] = [{}, {}]
    sequence_counts = [1, 1]
    payoffs: Counter[tuple[int, ...]] = Counter()

    def walk(node: Node, sequences: tuple[int, ...], chance: float) -> None:
        seat = node.seat
        if not node.children:
            payoffs[sequences] += chance * node.reward  # type: ignore[assignment]
        elif node.chances:
            for action, child in node.children.items():
                walk(child, sequences, chance * node.chances[action])
        else:
            known = node.knowledge if seat in peeking else node.knowledge[seat]
            if known not in decisions[seat]:
                first = sequence_counts[seat]
                sequence_counts[seat] += len(node.children)
                decisions[seat][known] = sequences[seat], range(first, sequence_counts[seat])
            for longer, child in zip(
                decisions[seat][known][1], node.children.values(), strict=True
            ):
                walk(child, (sequences[0], longer) if seat else (longer, sequences[1]), chance)

    walk(build_tree(rules).root, (0, 0), 1.0)
    payoff = dok_array(tuple(sequence_counts))
    for pair, value in payoffs.items():
        payoff[pair] = value
    return _maximin(payoff, *map(_flow_matrix, decisions, sequence_counts))


def _flow_matrix(decisions: dict[Any, tuple[int, range]], sequences: int) -> Any:
    """Row 0 picks the empty sequence, of weight 1. In every other, children sum to their parent."""
    flow = dok_array((len(decisions) + 1, sequences))
    flow[0, 0] = 1
    for row, (parent, children) in enumerate(decisions.values(), start=1):
        flow[row, parent] = -1
        for child in children:
            flow[row, child] = 1
    return flow


def _maximin(payoff: Any, own_flow: Any, other_flow: Any) -> float:
    """The variables are seat 0's weights, then the duals of seat 1's best response."""
    weights, duals = own_flow.shape[1], other_flow.shape[0]
    cost, unit = np.zeros(weights + duals), np.zeros(own_flow.shape[0])
    cost[weights], unit[0] = -1, 1
    result = linprog(
        cost,
        A_ub=hstack([-payoff.tocsr().T, other_flow.tocsr().T]),
        b_ub=np.zeros(payoff.shape[1]),
        A_eq=hstack([own_flow, dok_array((len(unit), duals))]),
        b_eq=unit,
        bounds=[(0, None)] * weights + [(None, None)] * duals,
    )
    if not result.success:
        raise RuntimeError(f"the linear programme failed: {result.message}")
    return float(-result.fun) + 0.0  # no negative zero
