"""Playing games with a teacher, for a network to imitate."""

from typing import Any

import numpy as np

from sequence_agents.bots.analysis import Analyst, Evaluator
from sequence_agents.bots.own_network import LogitsBot
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.temperature import draw_actions, softmax
from sequence_agents.network.torch_module import TorchNetwork
from sequence_agents.training.decisions import Decisions, Recorder
from sequence_agents.training.selfplay import Guest
from sequence_env import View, observation_layout
from sequence_env.core.api import Integers, Seeds
from sequence_env.players import Table

_RANDOM_SHARE = 0.05  # of the moves, so that the student also sees what follows a mistake
_TEMPERATURE = 1.4  # of the teacher's logits
_LOGITS_A_CHANCE = 400  # A move that wins a quarter of a point more often is e times as likely.
_LOGITS_A_DEVIATION = 4  # for values on a bot's own scale


class Teaching(Recorder):
    """The teacher as a player. It notes its logits, and its values if it has any."""

    def __init__(self, network: TorchNetwork, teacher: Guest, rng: np.random.Generator) -> None:
        super().__init__(network)
        self._teacher, self._rng, self.is_plain = teacher, rng, teacher.is_plain
        self.history_length = max(network.history, teacher.history_length)

    def act(self, games: Any, slots: Integers, seeds: Seeds) -> Integers:
        now = self.note(games.batch, slots)
        logits, now.values = self._teacher.ask(self._consult, games, now, seeds)
        now.targets = softmax(logits, _TEMPERATURE).astype(np.float32)
        actions, strays = logits.argmax(axis=1), self._rng.random(len(slots)) < _RANDOM_SHARE
        uniform = np.where(now.masks[strays], 0, -np.inf).astype(np.float32)
        actions[strays] = draw_actions(uniform, seeds[strays], 1)
        return actions

    def _consult(self, games: Table, now: Decisions, seeds: Seeds) -> tuple[Floats, Floats]:
        player, slots = self._teacher.player, now.games
        bot = getattr(player, "bot", None)
        if isinstance(bot, Evaluator):
            return bot.evaluate_many(games.views(slots), seeds)
        if isinstance(network := getattr(bot, "player", None), LogitsBot):
            floats = now.observations * observation_layout(self.network.rules).scale
            return network.evaluate(floats, now.masks, now.history[:, -network.history :])
        logits = np.full(now.masks.shape, -np.inf, np.float32)
        values = np.full(len(now), np.nan, np.float32)
        logits[range(len(now)), player.act(games, slots, seeds)] = 0
        for row, (slot, seat) in enumerate(zip(slots.tolist(), now.seats.tolist(), strict=True)):
            analyst = games.side.bots[slot][seat] if player.is_plain else bot
            if not isinstance(analyst, Analyst):
                break
            game = games.side[slot] if player.is_plain else games.batch.game(slot)
            values[row] = _read_analysis(analyst, game.view(), logits[row])
        return logits, values


def _read_analysis(analyst: Analyst, view: View, logits: Floats) -> float:
    """Write its values of the moves as logits, and return the reward that it expects."""
    analysis, teams = analyst.analyse(view), view.rules.teams
    values = np.array([analysis.values[move] for move in view.legal_moves()], float)
    scales = {"log_probability": 1, "chance": _LOGITS_A_CHANCE}
    scale = scales.get(analysis.unit, _LOGITS_A_DEVIATION / max(values.std(), 1e-9))
    logits[[move.action for move in view.legal_moves()]] = (values - values.max()) * scale
    return (analysis.win_chance * teams - 1) / (teams - 1)
