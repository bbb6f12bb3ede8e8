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


class Mixing:
    """It would be rated by its first move, if it were asked for one."""

    def __init__(self, chances):
        self.probabilities = lambda view: chances(view.legal_moves())

    def choose(self, view):
        return view.legal_moves()[0]


def test_a_mixed_policy_is_read_exactly():
    even = exploitability(Mixing(lambda moves: {str(m): 1 / len(moves) for m in moves}), TINY)
    assert even.exact and even.value == pytest.approx(exploitability("random", TINY).value)
    hot = exploitability("ppo@temperature=1", TINY, samples=1)
    assert hot.exact and abs(hot.value - 0.0417) > 0.001  # which is that of its likeliest moves


@pytest.mark.parametrize(
    ("chances", "cause"),
    [
        (lambda moves: dict.fromkeys(moves, 1.0), "sum to 1"),
        (lambda moves: {moves[0]: 1.5, moves[1]: -0.5}, "from 0 to 1"),
        (lambda moves: {moves[0]: float("nan")}, "sum to 1"),
        (lambda moves: {}, "sum to 1"),
        (lambda moves: [0.5, 0.5], "must return a dict"),
        (lambda moves: {"pass": 1.0}, "illegal"),
    ],
)
def test_unsound_probabilities_are_refused(chances, cause):
    with pytest.raises(se.InputError, match=cause):
        exploitability(Mixing(chances), TINY)


def test_a_large_game_is_refused_at_once():
    with pytest.raises(ValueError, match="too large for an exact answer"):
        exploitability("greedy", se.load_rules("kids"))
