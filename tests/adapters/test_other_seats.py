"""Bots in batches, pools, partners and changes of opponent, in every learner's environment."""

import gc
import sys
import weakref
from collections import Counter
from functools import partial

import gymnasium
import numpy as np
import pytest
from reference.learners import ID, Single, Vector, assert_same, each_learner
from scipy.stats import chisquare

import sequence_env as se
from sequence_env.opponents import CompiledBot, RandomBot

BATCHED = '''
import numpy as np

class Batched:
    """Plays a legal action that its seeds pick, and notes its calls."""

    made = []

    def __init__(self, rules, seed):
        self.calls = []
        self.made.append(self)

    def choose_batch(self, observations, masks, seeds):
        self.calls.append((observations, masks, seeds))
        ranks = (seeds % masks.sum(axis=1).astype(np.uint64)).astype(int)
        return [np.flatnonzero(mask)[rank] for mask, rank in zip(masks, ranks)]
'''


@pytest.fixture
def batched():
    exec(BATCHED, namespace := {})
    return namespace["Batched"]


class Lowest:
    def __init__(self, rules=None, seed=None):
        self.seats = []

    def choose(self, view):
        self.seats.append(view.seat)
        return view.legal_moves()[0]


class Highest(Lowest):
    def choose(self, view):
        self.seats.append(view.seat)
        return view.legal_moves()[-1]


@each_learner
def test_a_class_its_object_and_its_name_play_alike_and_are_made_once(learner, batched, tmp_path):
    (tmp_path / "batched.py").write_text(BATCHED)
    rules, endings = se.load_rules("kids", players=4, teams=2), []
    for bot in (batched, batched(rules, 0), partial(batched), f"{tmp_path}/batched.py:Batched"):
        table = learner(variant=rules, opponent=[bot, bot], partner=bot)
        endings.append([table.episode().observation for _ in range(3)])
    assert len(batched.made) == 3
    assert_same(endings[1:], endings[:-1])


def test_a_batch_bot_sees_its_own_seats_floats_in_few_calls_at_any_size(batched):
    rules = se.load_rules("kids")
    few, many = batched(rules, 0), batched(rules, 0)
    for size, bot in ((3, few), (64, many)):
        envs = gymnasium.make_vec(ID, size, variant=rules, opponent=bot, seat=1, dtype="uint8")
        envs.reset(seed=1)
        envs.step(envs.action_masks().argmax(axis=1))
    assert len(many.calls[0][0]) == len(many.calls[1][0]) == 64
    assert len(many.calls) <= 3
    for index in (0, 1):
        assert_same([rows[:3] for rows in many.calls[index]], few.calls[index])
    single = Single(variant=rules, opponent=(one := batched(rules, 0)), seat=1, seed=1)
    view = next(single.game().replay()).view()
    observations, masks, seeds = one.calls[0]
    assert_same(observations[0], view.observation() * se.observation_layout(rules).scale)
    assert_same(masks[0], view.action_mask())
    assert_same((observations, masks, seeds), [rows[:1] for rows in many.calls[0]])


@each_learner
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda masks: masks, "must return 1 integers"),
        (lambda masks: [0.5], "must return 1 integers"),
        (lambda masks: [0], "mask forbids"),
        (lambda masks: [9999], "out of range"),
        (lambda masks: sys.exit(0), r"sys.exit\(0\)"),
    ],
)
def test_a_failing_batch_bot_is_named_and_the_learner_never_takes_its_seat(learner, answer, cause):
    class Bad:
        def choose_batch(self, observations, masks, seeds):
            return answer(masks)

    table = learner(variant="kids", opponent=Bad(), seat=0)
    action = table.mask().argmax()
    with pytest.raises(RuntimeError, match=f"opponent.*{cause}"):
        table.step(action)
    with pytest.raises(gymnasium.error.ResetNeeded):
        table.step(action)


@each_learner
def test_other_bots_that_quit_or_cheat_raise(learner):
    class Quitter(Lowest):
        def choose(self, view):
            sys.exit("bye")

    class QuitsAtOnce(Lowest):
        def __init__(self, rules, seed):
            sys.exit()

    class Cheat(CompiledBot):
        def _choose_many(self, views, seeds):
            return np.full(len(views), 9999)

    for bot, cause in ((Quitter, "bye"), (QuitsAtOnce, "sys.exit"), (Cheat, "bad move")):
        with pytest.raises(se.InputError, match=cause):
            learner(variant="kids", opponent=bot, seat=1)


def test_a_pool_is_drawn_by_its_weights_whatever_the_seat_and_deals_the_same_games():
    pool = {"greedy": 1, "heuristic": 0, "random": 3, RandomBot: 0}
    pooled, alone = (
        gymnasium.make_vec(ID, 2000, variant="kids", opponent=o) for o in (pool, "random")
    )
    for seed in (0, None):
        infos, expected = pooled.reset(seed=seed)[1], alone.reset(seed=seed)[1]
        drawn = Counter(zip(infos["opponent"].tolist(), infos["seat"].tolist(), strict=True))
        assert sorted(drawn) == [(0, 0), (0, 1), (2, 0), (2, 1)]
        assert chisquare([drawn[key] for key in sorted(drawn)], [250, 250, 750, 750]).pvalue > 1e-4
        same = (infos["opponent"] == 2) | (infos["seat"] == 0)
        assert_same(infos["action_mask"][same], expected["action_mask"][same])


@each_learner
def test_the_member_that_the_info_names_plays_the_whole_game(learner):
    pool = [Lowest(), Highest()]
    table, places = learner(variant="kids", players=3, seat=0, opponent=pool), []
    for _ in range(12):
        places.append(table.episode().info["opponent"])
        assert pool[places[-1]].seats and not pool[1 - places[-1]].seats
        pool[places[-1]].seats.clear()
    assert set(places) == {0, 1}


@each_learner
def test_the_partner_plays_the_learners_team_and_no_other(learner):
    opponent, partner = Lowest(), Highest()
    learner(players=6, teams=3, seat=1, max_turns=20, opponent=opponent, partner=partner).episode()
    assert (set(opponent.seats), set(partner.seats)) == ({0, 2, 3, 5}, {4})


@pytest.mark.parametrize("partner", [None, "random", "heuristic", Lowest, ["greedy", Highest]])
def test_mixed_tables_play_alike_alone_and_in_a_vector(partner, batched):
    pool = ["greedy", "random", "heuristic", Lowest, batched]
    settings = {"variant": "kids", "players": 4, "teams": 2, "opponent": pool, "partner": partner}
    single, vector = Single(**settings), Vector(**settings)
    for _ in range(12):
        one, other = single.episode(), vector.episode()
        assert_same(one.observation, other.observation)
        assert one.info["opponent"] == other.info["opponent"]


@each_learner
def test_a_new_opponent_holds_from_the_next_game_and_the_old_one_is_freed(learner):
    old, new = Lowest(), Highest()
    table = learner(variant="kids", seat=0, opponent=old)

    def change(bot):
        setter = getattr(table.env, "set_attr", partial(setattr, table.env))
        setter("opponent", bot)

    change(new)
    with pytest.raises(se.InputError, match="greedy"):
        change(["random", "gredy"])
    table.episode()
    assert old.seats and not new.seats
    old.seats.clear()
    table.episode()
    assert new.seats and not old.seats
    old = weakref.ref(old)
    change({"greedy": 0, "random": 1})
    if learner.__name__ == "Baselines":  # Gymnasium keeps the first one in `spec`
        gc.collect()
        assert old() is None
    assert [table.episode().info["opponent"] for _ in range(2)] == [0, 1]


def test_gymnasiums_set_attr_takes_one_value_or_one_for_each_slot():
    native = gymnasium.make_vec(ID, 3, variant="kids", seat=1)
    sync = gymnasium.make_vec(ID, 3, "sync", variant="kids", seat=1)
    for values in (["random", {"greedy": 0, Highest: 1}, "greedy"], "random"):
        native.set_attr("opponent", values)
        sync.set_attr("opponent", values)
        assert native.get_attr("opponent") == sync.get_attr("opponent")
        assert_same(native.reset(seed=[4, 5, 6]), sync.reset(seed=[4, 5, 6]))
    native.set_attr("opponent", ["greedy", "random"])
    assert native.get_attr("opponent") == (["greedy", "random"],) * 3


def test_a_bot_that_takes_turns_by_its_seeds_changes_with_the_game_and_not_within_it():
    class Several(RandomBot):
        takes_turns_among = (RandomBot,)

        def _choose_many(self, views, seeds):
            picks.add(int(seeds[0]) >> 32)
            return super()._choose_many(views, seeds)

    picks, table = set(), Vector(variant="kids", seat=0, opponent=Several)
    for _ in range(4):
        table.episode()
    assert len(picks) == 4


@each_learner
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"opponent": []}, "needs a member"),
        ({"opponent": {"greedy": 0}}, "above 0"),
        ({"opponent": {"greedy": -1, "random": 2}}, "'greedy' has -1"),
        ({"opponent": {"greedy": float("nan")}}, "finite"),
        ({"opponent": {"mine": Lowest}}, "to its weight"),
        ({"opponent": {"greedy", "random"}}, "not a set"),
        ({"opponent": ["greedy", None]}, "choose_batch"),
        ({"partner": "random"}, "no seat for a partner"),
        ({"players": 4, "partner": 3}, "partner must be"),
    ],
)
def test_a_bad_pool_or_partner_is_refused(learner, settings, cause):
    with pytest.raises((se.InputError, TypeError), match=cause):
        learner(**settings)
