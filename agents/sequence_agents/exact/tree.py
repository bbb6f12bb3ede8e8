"""The whole game tree, walked once through OpenSpiel."""

from dataclasses import dataclass
from functools import lru_cache
from math import factorial, perm, prod
from typing import Any

from sequence_env import Rules, View
from sequence_env.adapters.openspiel import load_game
from sequence_env.errors import InputError
from sequence_env.variants.rules import check_rules

MAX_NODES = 1_000_000


@dataclass(frozen=True, slots=True)
class Node:
    seat: int  # to move; negative at a chance node and at the end
    knowledge: tuple[str, ...]  # each seat's information state, where a seat is to move
    children: dict[int, "Node"]  # by action
    chances: dict[int, float]  # by action, at a chance node
    reward: float  # seat 0's


@dataclass(frozen=True)
class Tree:
    game: Any  # OpenSpiel's
    root: Node
    size: int
    views: dict[str, View]  # by information state, of the seat to move


@lru_cache(maxsize=2)
def build_tree(rules: Rules) -> Tree:
    if check_rules(rules).players != 2:
        raise InputError(f"exact answers are for two players, not {rules.players}")
    too_large = InputError(
        f"{rules.name} is too large for an exact answer: its game tree has more than "
        f"{MAX_NODES:,} nodes; try the variant tiny"
    )
    if _fewest_deals(rules) > MAX_NODES:
        raise too_large
    game, size = load_game(rules), 0
    views: dict[str, View] = {}

    def expand(state: Any) -> Node:
        nonlocal size
        size += 1
        if size > MAX_NODES:
            raise too_large
        seat, knowledge = state.current_player(), ()
        if seat >= 0:
            knowledge = tuple(state.information_state_string(player) for player in range(2))
            if knowledge[seat] not in views:
                views[knowledge[seat]] = state.view()
        chances = dict(state.chance_outcomes()) if state.is_chance_node() else {}
        children = {action: expand(state.child(action)) for action in state.legal_actions()}
        return Node(seat, knowledge, children, chances, 0.0 if children else state.returns()[0])

    try:
        root = expand(game.new_initial_state())
    except RecursionError:
        raise too_large from None
    return Tree(game, root, size, views)


def _fewest_deals(rules: Rules) -> int:
    """A lower bound on the orders of the cards that every game sees, for a quick refusal."""
    free = rules.cell_faces.count(None)
    turns = min(rules.max_turns, 2 * max(rules.line - free, 1) - 1)  # no game is won sooner
    seen = min(2 * rules.hand_size + turns - 1, sum(rules.copies))
    return perm(sum(rules.copies), seen) // min(
        prod(map(factorial, rules.copies)), max(rules.copies) ** seen
    )
