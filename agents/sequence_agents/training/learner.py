"""What the trainer asks of a way of learning, and which one a run gets."""

import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any, Protocol

import numpy as np

from sequence_agents.bots.loading.arguments import as_typed, bind_settings
from sequence_agents.network.inference import Tensors
from sequence_agents.training.checkpoint import Checkpoint
from sequence_agents.training.named_code import NamedCode
from sequence_agents.training.selfplay import Company, Guest
from sequence_agents.training.settings import Settings
from sequence_env.errors import InputError
from sequence_env.players import Player, as_player


class Learner(Protocol):
    """A network and what improves it. Rebuilt from its tensors, it goes on with the same bits."""

    def update(
        self, games: int, past: Tensors | None, progress: float, rng: np.random.Generator
    ) -> tuple[int, dict[str, float]]:
        """Play games, some against the `past` weights, and learn from them.

        `progress` runs from 0 to 1. Returns the number of its own moves, and statistics to log.
        """

    def weights(self) -> Tensors:
        """A copy of what plays."""

    def load_weights(self, weights: Tensors) -> None:
        """The inverse of `weights`."""

    def optimizer_state(self) -> Tensors:
        """A copy of all else that it needs to go on."""

    def load_optimizer_state(self, arrays: Tensors) -> None:
        """The inverse of `optimizer_state`. It is given none at the start."""


def make_learner(state: Checkpoint, code: NamedCode) -> Learner:
    """A learner with the run's weights and optimiser, or with new ones if it has none yet."""
    rules, settings = state.rules, state.settings
    kind, first = _taker_of_options(settings, code)
    learner: Learner
    if settings.algorithm == "paired":
        learner = kind(rules, settings, **bind_settings("window", kind, state.options, first))
    else:
        if settings.algorithm == "sb3":
            from sequence_agents.training.sb3 import Sb3Learner as Algorithm
        else:
            from sequence_agents.training.ppo import PpoLearner as Algorithm  # type: ignore[assignment]

        company, name = load_company(state, code, settings.opponent), settings.teacher
        teacher = Guest(f"the teacher {name}", code.bot(name, rules)) if name else None
        learner = Algorithm(rules, settings, kind, state.options, company, teacher)
    if state.latest:
        shapes = [{n: a.shape for n, a in t.items()} for t in (state.latest, learner.weights())]
        if shapes[0] != shapes[1]:
            name, _ = min(shapes[0].items() ^ shapes[1].items())
            raise InputError(
                f"the weights to go on from do not fit {settings.policy}: {name} is "
                f"{shapes[0].get(name, 'missing')} there, and {shapes[1].get(name, 'missing')} here"
            )
        learner.load_weights(state.latest)
    learner.load_optimizer_state(state.optimizer)
    return learner


def load_company(state: Checkpoint, code: NamedCode, opponent: Any) -> Company:
    """These opponents, and the run's partner."""
    return Company.load(partial(code.bot, rules=state.rules), opponent, state.settings.partner)


def latest_player(state: Checkpoint, code: NamedCode) -> Player:
    """The bot that the run's latest weights are in the arena."""
    rules, weights = state.rules, state.weights(state.latest)
    if (network := code.network(state.settings)) is None:
        from sequence_agents.bots.ppo import PpoBot

        return as_player(PpoBot(rules, weights=weights), rules)
    from sequence_agents.bots.own_network import NetworkBot

    bot = NetworkBot(rules, weights=weights, policy=network, device=state.settings.device)
    return as_player(bot, rules)


def default_options(
    settings: Settings, code: NamedCode, typed: Mapping[str, str]
) -> dict[str, str]:
    """Check the network's settings, and give its defaults, which a run stores with them."""
    taker, first = _taker_of_options(settings, code)
    bind_settings(settings.network, taker, typed, first)
    parameters = list(inspect.signature(taker).parameters.values())[len(first) :]
    return as_typed(taker, {parameter.name: parameter.default for parameter in parameters})


def _taker_of_options(settings: Settings, code: NamedCode) -> tuple[Any, tuple[str, ...]]:
    """What is called with the settings after the @, and the arguments that come before them."""
    if settings.algorithm == "paired":
        from sequence_agents.training.window.learner import PairedLearner

        return PairedLearner, ("rules", "settings")
    from sequence_agents.training.networks import BUILT_IN  # torch takes seconds to import

    return code.network(settings) or BUILT_IN[settings.network], ("rules",)
