"""The exact answers on `tiny`, which docs/openspiel.md gives."""

import pytest

import sequence_env as se
from sequence_agents.exact import cfr_exploitability, exploitability, game_value

TINY = se.load_rules("tiny")

pytestmark = pytest.mark.slow


def test_hidden_hands_matter():
    values = [game_value(TINY, peeking) for peeking in ((), [0], [1])]
    assert values == pytest.approx([0.25, 0.625, 0.125])


def test_cfr_closes_in_on_the_linear_programmes_value():
    found = cfr_exploitability(TINY, iterations=5)
    first, second = found.best_responses
    assert -second - 1e-9 <= 0.25 <= first + 1e-9 and found.value < 0.05


@pytest.mark.parametrize(
    ("bot", "expected"), [("random", 0.4207), ("greedy", 0.0521), ("ppo", 0.0417)]
)
def test_exploitability(bot, expected):
    found = exploitability(bot, TINY)
    assert found.exact and found.value == pytest.approx(expected, abs=5e-5)


def test_a_bot_that_moves_in_batches_is_rated_as_its_twin_that_does_not():
    class Batched:
        def choose_batch(self, observations, masks, seeds):
            return masks.argmax(axis=1)

    class Single:
        def choose(self, view):
            return min(move.action for move in view.legal_moves())

    assert exploitability(Batched(), TINY, samples=2) == exploitability(Single(), TINY, samples=2)


def test_a_large_game_is_refused_at_once():
    with pytest.raises(ValueError, match="too large for an exact answer"):
        exploitability("greedy", se.load_rules("kids"))
