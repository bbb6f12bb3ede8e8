"""A user's class with `choose_batch`, and the state for a centralised critic."""

import numpy as np
import pytest

import sequence_env as se
from sequence_env import sequence_v0
from sequence_env.opponents import as_bot

KIDS = se.load_rules("kids", players=3)


class Answering:
    def __init__(self, answer):
        self.answer = answer

    def choose(self, view):
        pytest.fail("a bot with both methods is asked through choose_batch")

    def choose_batch(self, observations, masks, seeds):
        self.asked = observations.copy(), masks.copy(), seeds
        return self.answer(masks)


def test_it_is_asked_with_the_environments_floats_and_never_about_a_finished_game():
    batch, bot = se.Batch(KIDS, 4), as_bot(Answering(lambda masks: list(masks.argmax(1))), KIDS)
    batch.forfeit([1])
    actions = bot.choose_many(batch.views(), np.arange(4))
    observations, masks = batch.observe([0, 2, 3])
    expected = observations * se.observation_layout(KIDS).scale, masks, np.uint64([0, 2, 3])
    for got, wanted in zip(bot.asked, expected, strict=True):
        assert got.dtype == wanted.dtype and np.array_equal(got, wanted)
    assert batch.is_legal(actions).tolist() == [True, False, True, True]
    view = se.Game(KIDS, 0).view()
    assert bot.choose(view) == view.legal_moves()[0]
    assert np.abs(batch.play_out(bot.player)).sum(axis=1).all()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda masks: masks.argmax(1)[:, None], r"must return 2 integers.*\(2, 1\)"),
        (lambda masks: masks.argmax(1) * 1.0, "must be integers, not float64"),
        (lambda masks: None, "returned NoneType"),
        (lambda masks: [[1], [2, 3]], "must return 2 integers"),
        (lambda masks: [masks[0].argmax(), 0], "for row 1, whose mask forbids it"),
        (lambda masks: [-1, 10**6], "out of range"),
        (lambda masks: masks.fill(True) or [0, 0], "mask forbids it"),
    ],
)
def test_a_wrong_answer_is_named(answer, cause):
    with pytest.raises(se.IllegalMove, match=f"Answering.choose_batch.*{cause}"):
        as_bot(Answering(answer), KIDS).choose_many(se.Batch(KIDS, 2).views(), [0, 1])


def test_the_state_has_every_hand_and_not_the_order_of_the_deck():
    hands, batch = [["fox", "fox"], ["dragon"], ["lion", "unicorn"]], se.Batch(KIDS, 3)
    games = [se.Game.from_position(KIDS, hands=hands, to_move=1, seed=seed) for seed in (0, 1)]
    for slot, game in enumerate(games):
        batch.fill(game, slot)
    first, second = batch.state([0, 1])
    assert games[0].deck != games[1].deck and np.array_equal(first, second)
    held = first[se.observation_layout(KIDS).size :].reshape(3, -1).tolist()
    assert held == [[hand.count(card) for card in KIDS.cards] for hand in hands]
    env = sequence_v0.env(KIDS)
    env.reset(options={"game": games[0]})
    assert np.array_equal(env.state() > 0, first > 0)
