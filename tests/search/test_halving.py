"""The search and the appraisal, first with a guide whose moves have known worths."""

import numpy as np
import pytest

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.arena import evaluate
from sequence_agents.search.appraisal import appraise
from sequence_agents.search.guide import Guide, Opinion, Roots
from sequence_agents.search.halving import search
from sequence_env.core.api import NOBODY, fields

KIDS = se.load_rules("kids")
ROOT = Roots.of(se.Game(KIDS, seed=0).view().packed, np.zeros(1, np.uint64))


class KnownWorths(Guide):
    """Its first actions are the moves. It likes them in their order, and most luck is shared."""

    trust, temperature = 10.0, 0.01

    def __init__(self, worths, spread, tense=0.0):
        super().__init__(KIDS)
        self.worths, self.spread, self.tense, self.spent = np.array(worths), spread, tense, 0

    def opinion(self, roots):
        gaps = np.full((1, KIDS.action_count), np.inf)
        gaps[0, : len(self.worths)] = 0.01 * np.arange(len(self.worths))
        return Opinion(np.arange(len(self.worths))[None], gaps)

    def deal(self, roots, rows, numbers):
        return numbers

    def judge(self, deals, history, actions, scores):
        self.spent += (actions != NOBODY).sum()
        for row, deal in enumerate(deals):
            luck = np.random.default_rng(deal).normal(0, 1, len(self.worths) + 1)
            scores[row] = (self.worths + self.spread * luck[:-1])[actions[row]] + 0.3 * luck[-1]


WORTHS = [0.50, 0.45, 0.52, 0.40, 0.60, 0.48]


def test_halving_finds_the_best_move_within_its_budget_and_against_the_guide():
    logits, _ = search(guide := KnownWorths(WORTHS, 0.1), ROOT, 300)
    assert logits.argmax() == 4 and 100 < guide.spent <= 300


def test_a_calm_position_gets_little_of_the_budget_and_a_tense_one_all():
    calm, tense = (KnownWorths([0.5] * 4, spread, tense=0.08) for spread in (0.005, 0.1))
    for guide in (calm, tense):
        search(guide, ROOT, 1000)
    assert calm.spent < 50 and 950 < tense.spent <= 1000


def test_an_appraisal_measures_what_the_guide_misjudges():
    order = np.array([4, 0, 1, 2, 3, 5])
    chances, errors = appraise(KnownWorths(WORTHS, 0.1), ROOT, order, 400)
    np.testing.assert_allclose(chances, np.array(WORTHS)[order], atol=0.07)
    losses = 0.60 - np.array(WORTHS)[order]
    assert (abs(chances[0] - chances - losses) <= 3 * errors + 1e-9).all() and errors.max() < 0.03


def test_only_a_clearly_better_move_is_rated_above_the_bots_choice():
    chances, _ = appraise(KnownWorths([0.5, 0.5, 0.501, 0.7], 0.1), ROOT, np.arange(4), 400)
    assert max(chances[1:3]) < chances[0] and chances[3] == pytest.approx(0.7, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["search", "champion"])
def test_the_simulations_alone_play_far_better_than_chance(name):
    """With a guide that has no opinion. Random play scores 8%."""
    bot = make_bot(f"{name}@simulations=200", KIDS)

    def opinion(roots):
        views = roots.views
        seats = fields(views)["to_move"].tolist()
        pairs = zip(views[:, None], seats, strict=True)
        masks = np.array([se.View(KIDS, view, b"", seat).action_mask() for view, seat in pairs]) > 0
        ranked = np.argsort(~masks, axis=1, kind="stable")[:, :12]
        listed = np.where(np.take_along_axis(masks, ranked, axis=1), ranked, NOBODY)
        return Opinion(listed, np.where(masks, 0, np.inf))

    bot._guide.opinion = opinion
    result = evaluate({"it": bot, "them": "greedy"}, KIDS, games=100, workers=0)
    assert result.matches[0].score > 0.28
