"""The best network without search."""

from sequence_agents.bots.analysis import Analysis
from sequence_agents.bots.loading import shipped
from sequence_agents.bots.ppo import PpoBot
from sequence_agents.search.halving import LEAST_REGRET, SHORT_OF_A_WIN, Scores
from sequence_agents.search.network_play import REWARD_PER_LOGIT
from sequence_env import View
from sequence_env.core.api import Bytes, Flags


class ExpertBot(PpoBot):
    """Plays the best move of a network whose logits measure what each move loses.

    Args:
        rules: With the shipped weights, any table on a board of a built-in variant's size and line.
        seed: Decides the moves of `choose`, at a temperature above 0.
        weights: A training run's folder or a checkpoint, in place of the shipped weights.
        temperature: Above 0, it draws its move from the softmax of its logits divided by this.

    Raises:
        InputError: The weights are damaged, or were trained for other rules.
    """

    folders = shipped.EXPERT_FOLDERS

    def analyse(self, view: View) -> Analysis:
        """Run the network once.

        Args:
            view: Of the seat to move.

        Returns:
            Values that are chances to win. The best is the move that `choose` plays.

        Raises:
            IllegalMove: The game is over, or the seat is not to move.
        """
        regrets, chance, forced = self._weigh(self._check_view(view))
        is_won = view.phase == "play" and forced.any()
        chance = min(max(chance, LEAST_REGRET), SHORT_OF_A_WIN)
        scores = (chance - regrets).clip(0)
        scores[forced] = 1.0 if is_won else chance
        values = {move: float(scores[move.action]) for move in view.legal_moves()}
        return Analysis(values, max(values.values()), "chance")

    def _weigh(self, view: Bytes) -> tuple[Scores, float, Flags]:
        """The score that each action loses, the expected score, and the wins or routine move."""
        logits, chance, forced = (output[0] for output in self._evaluate(view))
        behind = logits.max(initial=-1e9) - logits.astype(float)
        regrets = behind * REWARD_PER_LOGIT * (1 - 1 / self.rules.teams)
        regrets += LEAST_REGRET * forced.any()
        regrets[forced] = 0
        return regrets, float(chance), forced
