"""The search, for any network and many positions at once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sequence_agents.network.function import FunctionNetwork
from sequence_agents.network.inference import Network
from sequence_agents.search.guide import Roots
from sequence_agents.search.halving import check_simulations, search
from sequence_agents.search.network_guide import NetworkGuide
from sequence_env import Batch, Rules
from sequence_env.errors import InputError
from sequence_env.support.seeds import kernel_seed


class Found(NamedTuple):
    """What a search found in each position.

    Attributes:
        actions: int64 [n], the moves to play; `pass` where the game is over.
        policy: float32 [n, actions], the network's policy as the simulations corrected it. Each
            row sums to 1 over the legal actions, and is largest at the move to play.
        values: float32 [n], the mover's expected reward after that move, from -1 to 1.
    """

    actions: NDArray[np.int64]
    policy: NDArray[np.float32]
    values: NDArray[np.float32]


def search_batch(
    network: Any,
    batch: Batch,
    where: ArrayLike | None = None,
    simulations: int = 200,
    seed: int | None = 0,
) -> Found:
    """Run `champion`'s search with any network, for the seat to move in each slot.

    The network's five best moves are tried in deals that fit the mover's view. After each, the
    network plays every seat for eight turns, and its values judge how that went.

    Args:
        network: A network bot, a torch module, or any function in NumPy or torch from float32
            observations [n, features] to `(logits, values)` of shapes [n, actions] and [n].
            A value is the observer's expected reward. A module runs in evaluation mode. One with
            a number `history` also gets that many moves, as int64 [n, history, 2].
        batch: It is left as it was.
        where: A bool for each slot, or slot numbers. By default, all.
        simulations: The most for one position; a calm one gets far fewer. Each takes about nine
            rows of the network.
        seed: Decides the deals. A row depends on nothing else but its mover's view.

    Returns:
        The moves, policy targets and values, with a row for each chosen slot.

    Raises:
        InputError: The network is for other rules, or its outputs have the wrong shapes or are
            not finite, or `simulations` is not from 1 to 10,000,000.

    Example:
        >>> from sequence_agents import make_bot
        >>> from sequence_env import load_rules
        >>> batch = Batch(load_rules("kids"), size=8)
        >>> found = search_batch(make_bot("ppo", batch.rules), batch, simulations=50)
        >>> batch.advance(found.actions)
    """
    if not isinstance(batch, Batch):
        raise TypeError(f"batch must be a Batch, not {type(batch).__name__}; see Batch.fill")
    network, views = as_network(network, batch.rules), batch.views(where)
    history, length = batch.history(where), network.history_length
    if history.shape[1] < length:
        raise InputError(f"the network reads {length} moves; use Batch(..., history={length})")
    seeds = np.full(len(views), kernel_seed(seed), np.uint64)
    roots = Roots(views, seeds, history[:, history.shape[1] - length :].copy())
    logits, values = search(NetworkGuide(network), roots, check_simulations(simulations))
    weights = np.exp(logits)
    return Found(logits.argmax(axis=1), weights / weights.sum(axis=1, keepdims=True), values)


def as_network(given: Any, rules: Rules) -> Network:
    """The network of a bot, or a function as one."""
    if getattr(given, "rules", rules) != rules and not callable(given):
        raise InputError(f"the bot was made for {given.rules!r}, and these rules are {rules!r}")
    network = (
        given if callable(given) else getattr(given, "network", getattr(given, "module", None))
    )
    if isinstance(network, Network):
        return network
    if isinstance(network, type) or not callable(network):
        what = f"the class {given.__name__}" if isinstance(given, type) else type(given).__name__
        raise TypeError(
            "network must be a network bot, such as make_bot('expert', rules), or a function from "
            f"observations to (logits, values), not {what}"
        )
    return FunctionNetwork(rules, network)
