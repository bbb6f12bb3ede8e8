"""Network bots that draw their moves."""

import numpy as np
import pytest

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.search.wins import find_wins

KIDS = se.load_rules("kids")


@pytest.mark.parametrize("temperature", [4, 12])
def test_moves_are_drawn_from_the_softmax_by_their_seeds(temperature):
    view, bot = se.Game(KIDS, 1).view(), make_bot(f"ppo@temperature={temperature}", KIDS)
    views, seeds = view.packed.repeat(4000, axis=0), np.arange(4000)
    actions = bot.choose_many(views, seeds)
    chances = np.zeros(KIDS.action_count)
    for move, log in bot.analyse(view).values.items():
        chances[move.action] = np.exp(log / temperature)
    found = np.bincount(actions, minlength=KIDS.action_count) / 4000
    assert found == pytest.approx(chances / chances.sum(), abs=0.025) and found.max() < 0.9
    assert bot.choose_many(views[:50], seeds[70:120]).tolist() == actions[70:120].tolist()


def test_a_hot_bot_still_takes_its_wins_and_a_cold_one_its_best_move():
    batch, seeds = se.Batch(KIDS, 200), np.arange(200)
    for _ in range(16):
        batch.step(batch.random_actions())
    views = batch.views()
    wins = find_wins(KIDS, views)
    hot, cold, best = (
        make_bot(f"expert@temperature={value}", KIDS).choose_many(views, seeds)
        for value in (1e9, 1e-300, 0)
    )
    assert wins.any() and np.array_equal(wins[seeds, hot], wins.any(axis=1))
    assert (cold == best).mean() > 0.8 > (hot == best).mean()  # It breaks ties by its seed.


@pytest.mark.parametrize("value", ["-1", "inf", "hot"])
def test_a_temperature_is_a_number_from_0_up(value):
    with pytest.raises(ValueError, match="temperature must be a number"):
        make_bot(f"ppo@temperature={value}", KIDS)
