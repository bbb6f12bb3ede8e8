import itertools
import math

import numpy as np
import pytest
from calibration import (
    Duel,
    Judged,
    coverage,
    league_coverage,
    precision_coverage,
    rating_coverage,
    sprt_outcomes,
)
from scipy.stats import binomtest

from sequence_agents.arena import Sprt
from sequence_agents.arena.stats.histogram import Histogram
from sequence_agents.arena.stats.intervals import (
    interval,
    likelihood_loss,
    mean_score,
    pairing_saves,
    variance,
)
from sequence_agents.arena.stats.ratings import ELO, Pairing, expected_score, rate
from sequence_agents.arena.stats.sprt import SequentialTest


@pytest.mark.parametrize("deals", [2, 10, 1000, 10**9])
def test_perfect_scores_get_wilsons_interval_for_the_deals(deals):
    wilson = binomtest(deals, deals).proportion_ci(method="wilson").low
    assert interval({1.0: deals}) == pytest.approx((wilson, 1.0), abs=1e-9)
    assert interval({0.0: deals}) == pytest.approx((0.0, 1 - wilson), abs=1e-9)


def test_deals_that_all_split_leave_room_for_one_that_does_not():
    reach = 0.5 * 3.841459 / (100 + 3.841459)
    assert interval({0.5: 100}) == pytest.approx((0.5 - reach, 0.5 + reach))


def test_many_deals_give_the_normal_interval_of_their_own_variance():
    counts = {0.0: 10_000, 0.5: 70_000, 1.0: 20_000}
    reach = 1.959964 * math.sqrt((0.375 - 0.55**2) / 100_000)
    assert interval(counts) == pytest.approx((0.55 - reach, 0.55 + reach), abs=2e-5)


def test_any_interval_holds_its_score_and_mirrors_the_opponents():
    generator = np.random.default_rng(0)
    for _ in range(100):
        scores = generator.choice(25, generator.integers(1, 5), replace=False) / 24
        counts = {score: int(10 ** generator.uniform(0, 7)) for score in scores.tolist()}
        low, high = interval(counts)
        assert 0 <= low <= np.average(list(counts), weights=list(counts.values())) <= high <= 1
        mirrored = interval({1 - score: deals for score, deals in counts.items()})
        assert mirrored == pytest.approx((1 - high, 1 - low), abs=1e-8)


@pytest.mark.parametrize(
    ("duel", "deals", "most"),
    [
        (Duel(0.55, luck=0.5), 60, 0.965),
        (Duel(0.6, sweep=1.0), 200, 0.965),
        (Duel(0.4, luck=0.3, teams=3), 30, 0.965),
        (Duel(0.9), 100, 0.965),
        (Duel(0.9983, sweep=1.0), 100, 1.0),  # where Wilson's interval alone covers 84%
        (Duel(0.98, sweep=1.0), 100, 1.0),  # where the likelihood ratio's alone covers 85%
    ],
)
def test_intervals_cover_the_truth(duel, deals, most):
    assert 0.935 <= coverage(duel, deals, trials=3000) <= most


def test_pairing_saves_nothing_without_luck_and_all_with_nothing_else():
    assert pairing_saves({0.0: 1, 0.5: 2, 1.0: 1}, {0.0: 4, 1.0: 4}) == 0
    assert pairing_saves({0.5: 4}, {0.0: 4, 1.0: 4}) == 1
    assert pairing_saves({1.0: 4}, {1.0: 8}) is None


@pytest.mark.parametrize("teams", [2, 3])
def test_exact_scores_give_back_the_ratings(teams):
    elos = [120.0, 0.0, -700.0]
    scores = {(a, b): expected_score(elos[a] - elos[b], teams) for a, b in ((0, 1), (0, 2), (1, 2))}
    pairings = [Pairing(a, b, s, s - 0.001, s + 0.001) for (a, b), s in scores.items()]
    ratings = rate(pairings, 10**6, teams, anchor=1)
    assert [elo for elo, _, _ in ratings] == pytest.approx(elos, abs=1e-3)
    assert ratings[1] == (0, 0, 0)


def test_two_bots_ratings_are_their_match_on_the_elo_scale():
    rating, _ = rate([Pairing(0, 1, 0.75, 0.5, 0.9)], 100, 2, anchor=1)
    assert rating == pytest.approx((ELO * math.log(3), 0, ELO * math.log(9)), abs=1e-4)


def test_an_unbeaten_bot_has_no_upper_limit():
    pairings = [Pairing(0, 1, 1.0, 0.9, 1.0), Pairing(0, 2, 1.0, 0.9, 1.0)]
    (elo, low, high), _, third = rate([*pairings, Pairing(1, 2, 0.6, 0.5, 0.7)], 70, 2, anchor=1)
    assert 200 < low < elo < high == math.inf
    assert all(map(math.isfinite, third))


def test_more_defeats_do_not_raise_a_hopeless_bots_upper_limit():
    lost, even = (0.0, *interval({0.0: 50})), (0.5, *interval({0.0: 10, 0.5: 30, 1.0: 10}))
    alone = rate([Pairing(0, 1, *lost)], 100, 2, anchor=1)[0][2]
    ladder = [Pairing(a, b, *(even if a else lost)) for a in range(4) for b in range(a + 1, 4)]
    assert alone - 250 < rate(ladder, 100, 2, anchor=1)[0][2] < alone


def test_many_games_give_the_normal_interval_of_a_rating():
    pairings = [Pairing(a, b, 0.5, 0.499, 0.501) for a, b in ((0, 1), (0, 2), (1, 2))]
    reach = ELO * 0.004 * math.sqrt(2 / 3)  # a direct match, beside a chain of two
    assert rate(pairings, 10**6, 2, anchor=2)[0] == pytest.approx((0, -reach, reach), abs=1e-4)


def test_any_round_robin_gets_ratings_within_their_limits():
    generator = np.random.default_rng(0)
    for _ in range(25):
        bots, deals = generator.integers(2, 6), int(10 ** generator.uniform(0, 6))
        pairings = []
        for a, b in itertools.combinations(range(bots), 2):
            counts = generator.multinomial(deals, generator.dirichlet([0.1] * 3)).tolist()
            counts = {wins / 2: count for wins, count in enumerate(counts) if count}
            pairings.append(Pairing(a, b, mean_score(counts), *interval(counts)))
        for elo, low, high in rate(pairings, 2 * deals, 2, anchor=0)[1:]:
            assert low < elo < high


@pytest.mark.slow
def test_ratings_cover_the_truth():
    assert 0.91 <= rating_coverage([0.0, 40.0, -300.0], teams=2, deals=50, trials=150) <= 0.99


def test_the_likelihood_ratio_of_wins_and_losses_is_walds():
    counts = {1.0: 60, 0.0: 40}
    wald = 60 * math.log(0.55 / 0.5) + 40 * math.log(0.45 / 0.5)
    assert likelihood_loss(counts, 0.5) - likelihood_loss(counts, 0.55) == pytest.approx(wald)


@pytest.mark.parametrize("teams", [2, 3])
def test_the_sequential_test_keeps_its_error_rates(teams):
    sprt = Sprt(0, 70, alpha=0.05, beta=0.15)
    null, alternative = (Duel(expected_score(elo, teams), 0.2, teams=teams) for elo in (0, 70))
    assert 0.015 <= sprt_outcomes(sprt, null, trials=500)[0] <= 0.07
    assert 0.07 <= 1 - sprt_outcomes(sprt, alternative, trials=500)[0] <= 0.18


def test_the_sequential_test_stops_at_one_deal_however_they_arrive():
    scores = np.random.default_rng(1).choice([0, 0.5, 1], 3000, p=[0.2, 0.5, 0.3]).tolist()
    whole, singly = SequentialTest(Sprt(), 2), SequentialTest(Sprt(), 2)
    assert whole.feed(scores) == sum(singly.feed([score]) for score in scores) < len(scores)
    assert (whole.decision, whole.llr) == ("H1", singly.llr)


def counted(*parts):
    histogram = Histogram()
    for part in parts:
        histogram.update(part)
    return histogram.counts()


@pytest.mark.parametrize("spread", [0.001, 0.2, 1.0])
def test_a_histogram_is_small_and_keeps_the_mean_and_variance_in_any_order(spread):
    scores = np.random.default_rng(0).normal(0.9, spread, 20_000)
    counts = counted(scores.tolist())
    assert len(counts) < 300 and counts == counted(scores[77:].tolist(), scores[:77].tolist())
    assert mean_score(counts) == pytest.approx(scores.mean(), abs=1e-8)
    assert variance(counts) == pytest.approx(scores.var(), rel=1e-5)


def test_scores_beyond_0_and_1_are_not_clipped():
    scores = np.random.default_rng(0).normal(1.0, 0.3, 20_000)
    reach = 1.959964 * scores.std() / math.sqrt(len(scores))
    normal = scores.mean() - reach, scores.mean() + reach
    assert interval(counted(scores.tolist())) == pytest.approx(normal, abs=2e-5)


def test_adjusted_scores_that_are_all_alike_leave_room_for_another():
    assert interval(counted([0.5] * 100)) == pytest.approx(interval({0.5: 100}))


@pytest.mark.slow
@pytest.mark.parametrize("duel", [Judged(0.995), Judged(0.4, teams=3)])
def test_adjusted_intervals_cover_the_truth(duel):
    assert 0.925 <= coverage(duel, deals=60, trials=600) <= 0.975


@pytest.mark.slow
def test_the_sequential_test_of_adjusted_scores_keeps_its_error_rates():
    sprt = Sprt(0, 40, alpha=0.1, beta=0.1)
    assert 0.03 <= sprt_outcomes(sprt, Judged(0.5), trials=200)[0] <= 0.14
    assert 0.03 <= 1 - sprt_outcomes(sprt, Judged(expected_score(40, 2)), trials=200)[0] <= 0.14


@pytest.mark.slow
def test_stopping_at_a_precision_keeps_the_intervals_honest():
    assert 0.925 <= precision_coverage(Duel(0.55, luck=0.5), points=6, trials=500) <= 0.975


@pytest.mark.slow
def test_a_leagues_ratings_allow_for_its_shared_deals():
    elos = [0.0, 10, 30, 100, 0]
    linked = league_coverage(elos, 100, trials=40)
    assert linked >= 0.92 and linked > league_coverage(elos, 100, trials=40, linked=False)


def test_a_match_weighs_as_much_as_its_games():
    pairings = [Pairing(0, 1, 0.5, 0.499, 0.501), Pairing(0, 2, 0.9, 0.2, 0.99)]
    pairings.append(Pairing(1, 2, 0.5, 0.499, 0.501))
    assert rate(pairings, [10**6, 10, 10**6], 2, anchor=2)[0][0] == pytest.approx(0, abs=0.1)
