"""What all five bots of the ladder promise, and that each is stronger than the last rung."""

import hashlib
import warnings
from itertools import islice

import numpy as np
import pytest
from reference.setups import BOARDS, TABLES, label, made_up_rules, midgame, random_play

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.arena import evaluate
from sequence_agents.bots.loading import shipped
from sequence_agents.network import weights
from sequence_env.variants import rules_from_dict, rules_to_dict

LADDER = ["heuristic", "search@simulations=40", "ppo", "expert", "champion@simulations=24"]
KIDS = se.load_rules("kids")


def moves_in_play(rules, seed):
    return [game.clone() for game in random_play(se.Game(rules, seed), seed) if not game.is_over]


@pytest.mark.slow
@pytest.mark.parametrize(("variant", "overrides"), TABLES, ids=label)
@pytest.mark.parametrize("name", ["heuristic", "ppo", "expert"])
def test_above_par_against_greedy_at_every_table(name, variant, overrides):
    result = evaluate([name, "greedy"], se.load_rules(variant, **overrides), games=900, workers=0)
    assert result.matches[0].score > result.par and result.matches[0].forfeits == [0, 0]


@pytest.mark.slow
@pytest.mark.parametrize("name", LADDER)
def test_every_move_is_legal_at_every_table_and_under_house_rules(name):
    house = [
        ("travel", {"draw": "manual"}),
        ("kids", {"players": 4, "chip_supply": 2}),
        ("classic", {"players": 4, "exchanges": 2, "draw": "manual", "max_turns": 30}),
        ("kids", {"claims": "choose", "sequences_to_win": 3, "max_turns": 60}),
        ("tiny", {}),
    ]
    for variant, overrides in [*TABLES, *house]:
        rules = se.load_rules(variant, **overrides)
        assert not evaluate([name, "random"], rules, games=1, workers=0).faults


@pytest.mark.parametrize("board", BOARDS)
def test_the_bots_without_weights_play_any_board(board):
    result = evaluate(
        ["search@simulations=16", "heuristic", "random"],
        made_up_rules(**BOARDS[board]),
        games=1,
        workers=0,
    )
    assert not result.faults


@pytest.mark.parametrize("name", LADDER)
@pytest.mark.parametrize(
    ("variant", "overrides"), [("kids", {"players": 3}), ("travel", {}), ("classic", {})], ids=label
)
def test_an_immediate_win_is_taken(name, variant, overrides):
    rules, chances = se.load_rules(variant, **overrides), 0
    bot = make_bot(name, rules)
    for game in (game for seed in range(6) for game in moves_in_play(rules, seed)):

        def wins(move, game=game):
            after = game.clone()
            after.play(move)
            return after.winner is not None

        if any(map(wins, game.legal_moves())):
            chances += 1
            assert wins(bot.choose(game.view()))
    assert chances >= 6


@pytest.mark.parametrize("name", LADDER)
def test_a_win_comes_before_turning_in_a_dead_card(name):
    chips = {"b1": 0, "c1": 0, "f2": 1, "e5": 1}
    game = se.Game.from_position(KIDS, chips, hands=[["fox", "giraffe"], ["lion"]])
    assert str(make_bot(name, KIDS).choose(game.view())) == "giraffe d1"


@pytest.mark.parametrize("name", LADDER)
def test_the_hidden_cards_change_no_move_and_a_seed_repeats_it(name):
    rules = se.load_rules("classic", players=4)
    for game in moves_in_play(rules, seed=1)[::8]:
        others = [game.view().sample(seed) for seed in range(2)]
        assert others[0].hands != others[1].hands
        assert len({make_bot(name, rules, 5).choose(g.view()) for g in (game, *others)}) == 1


@pytest.mark.parametrize("name", LADDER)
def test_a_move_does_not_depend_on_the_other_games_in_the_batch(name):
    games = moves_in_play(KIDS, seed=2)
    views, seeds = np.vstack([game.view().packed for game in games]), np.arange(len(games))
    bot = make_bot(name, KIDS)
    alone = [bot.choose_many(views[row : row + 1], seeds[row : row + 1])[0] for row in seeds]
    assert bot.choose_many(views, seeds).tolist() == alone


@pytest.mark.parametrize("name", LADDER)
def test_the_logits_of_many_positions_favour_the_moves_that_are_played(name):
    rules = se.load_rules("kids", draw="manual", claims="choose", sequences_to_win=2)
    games = moves_in_play(rules, seed=2)
    views, seeds = np.vstack([g.view().packed for g in games]), np.arange(len(games), dtype="u8")
    bot = make_bot(name, rules)
    logits, values = bot.evaluate_many(views, seeds)
    masks = np.array([game.view().action_mask() for game in games], bool)
    assert (logits[~masks] == -np.inf).all() and (abs(values) <= 1).all()
    played = logits[np.arange(len(games)), bot.choose_many(views, seeds)]
    assert (played == logits.max(axis=1)).all()


@pytest.mark.parametrize("name", LADDER)
@pytest.mark.parametrize("overrides", [{}, {"players": 3, "draw": "manual"}], ids=label)
def test_an_analysis_values_every_legal_move_and_repeats(name, overrides):
    rules = se.load_rules("kids", **overrides)
    bot = make_bot(name, rules)
    for game in moves_in_play(rules, seed=3)[::9]:
        analysis = bot.analyse(game.view())
        assert list(analysis.values) == game.legal_moves()
        assert np.isfinite(list(analysis.values.values())).all() and 0 <= analysis.win_chance <= 1
        assert bot.analyse(game.view()) == analysis
        if name != "heuristic" and analysis.win_chance < 1:  # which breaks its ties at random
            best, chosen = max(analysis.values, key=analysis.values.get), bot.choose(game.view())
            lead = analysis.values[best] - analysis.values[chosen]
            assert best == chosen or lead > 3 * analysis.errors[best]
            assert bot.analyse(game.view()) == analysis
        if analysis.unit == "chance":
            assert 0 <= min(analysis.values.values()) <= max(analysis.values.values())
            assert max(analysis.values.values()) == analysis.win_chance
            some = bot.compare(game.view(), game.legal_moves()[-1:]).values
            assert len(some) <= 2 and some.items() <= analysis.values.items()


@pytest.mark.parametrize("name", ["search@simulations=40", "champion@simulations=24"])
def test_a_search_analyses_with_its_own_seed(name):
    view = midgame("kids", {}, moves=4).view()
    assert len({make_bot(name, KIDS, seed).analyse(view).win_chance for seed in (1, 1, 2)}) == 2


@pytest.mark.parametrize("name", LADDER)
def test_every_winning_move_is_valued_as_a_win(name):
    game = se.Game.from_position(KIDS, {"b1": 0, "c1": 0}, hands=[["giraffe", "unicorn"], ["lion"]])
    analysis = make_bot(name, KIDS).analyse(game.view())
    values = {str(move): value for move, value in analysis.values.items()}
    win = values.pop("giraffe d1")
    assert win == values.pop("unicorn d1") > max(values.values()) and analysis.win_chance == 1
    assert win == 1 or analysis.unit != "chance"


@pytest.mark.parametrize("name", LADDER)
@pytest.mark.parametrize("draw", ["auto", "manual"])
def test_a_lock_is_chosen_and_analysed(name, draw):
    rules = se.load_rules("kids", claims="choose", sequences_to_win=2, draw=draw)
    chips = dict.fromkeys(["a3", "b3", "d3", "e3"], 0)
    game = se.Game.from_position(rules, chips, hands=[["unicorn", "fox"], ["lion"]])
    game.play("unicorn c3")
    bot, view = make_bot(name, rules), game.view()
    values = bot.analyse(view).values
    assert [str(move) for move in values] == ["lock a3 d3", "lock b3 e3"]
    assert np.isfinite(list(values.values())).all()
    assert bot.choose(view) == max(values, key=values.get)


@pytest.mark.parametrize("name", [*LADDER, "greedy"])
def test_the_lock_that_leaves_a_win_is_found_by_all_but_the_yardsticks(name):
    rules = se.load_rules("classic", claims="choose")
    chips = dict.fromkeys(["a3", "b3", "d3", "e3", "g3", "h3", "i3"], 0)
    hand = ["2D", "J2", "2S", "3S", "4S", "5S", "6S"]
    game = se.Game.from_position(rules, chips, hands=[hand, ["9H"] * 2])
    game.play("J2 f3")
    bot, view = make_bot(name, rules), game.view()
    assert str(bot.choose(view)) == ("lock d3 h3" if name in ("ppo", "greedy") else "lock e3 i3")
    if name not in ("ppo", "greedy"):
        values = {str(move): value for move, value in bot.analyse(view).values.items()}
        assert values["lock e3 i3"] > values["lock d3 h3"] + 0.015  # either is far ahead


@pytest.mark.parametrize("name", LADDER)
def test_the_chance_to_win_tells_a_won_game_from_a_lost_one(name):
    bot, star = make_bot(name, KIDS), ["b1", "c1", "b6", "c6", "g2", "g3"]
    won = se.Game.from_position(
        KIDS, dict.fromkeys(star, 0), hands=[["giraffe", "fox"], ["lion"] * 2]
    )
    lost = se.Game.from_position(
        KIDS, dict.fromkeys(star, 1), hands=[["fox"] * 2, ["lion"] * 2 + ["wolf"]]
    )
    analysis = bot.analyse(won.view())
    assert (
        analysis.win_chance > 0.99
        and str(max(analysis.values, key=analysis.values.get)) == "giraffe d1"
    )
    assert bot.analyse(lost.view()).win_chance < 0.3


@pytest.mark.parametrize("name", LADDER)
def test_a_bot_refuses_what_is_not_its_turn(name):
    bot, game = make_bot(name, KIDS), midgame("kids", {}, moves=4)
    for given, cause in (
        (game, "takes game.view"),
        (game.view(1), "seat 0 is to move"),
        (midgame("travel", {}).view(), "other rules"),
    ):
        with pytest.raises((TypeError, ValueError), match=cause):
            bot.choose(given)


@pytest.mark.parametrize("name", ["search", "champion"])
@pytest.mark.parametrize("budget", [0, 10**12])
def test_an_impossible_budget_is_refused(name, budget):
    with pytest.raises(ValueError, match="simulations must be"):
        make_bot(f"{name}@simulations={budget}", KIDS)


def digest_of_moves(name, games):
    digest = hashlib.sha256()
    for variant, overrides in [
        ("classic", {}),
        ("classic", {"players": 9}),
        ("classic", {"players": 10}),
        ("kids", {"players": 4}),
        ("travel", {"draw": "manual"}),
    ]:
        bot = make_bot(name, rules := se.load_rules(variant, **overrides))
        batch = se.Batch(rules, games, seed=1, autoreset=False)
        while len(slots := np.flatnonzero(~batch.is_over)):
            actions = bot.choose_many(batch.views(slots), slots)
            digest.update(actions.astype("<i8").tobytes())
            batch.advance(actions, slots)
    return digest.hexdigest()[:16]


def test_ppo_makes_the_moves_of_the_first_release():
    assert digest_of_moves("ppo", 40) == "7de3c433f984840b"


def score(bot, against, rules, games):
    return evaluate({"it": bot, "them": against}, rules, games=games, workers=0).matches[0].score


@pytest.mark.parametrize("name", ["search", "champion"])
def test_a_search_loses_far_less_a_move_than_greedy(name):
    """By `expert`'s logits, which are far less noisy than the games' results."""
    views = [game.view() for seed in range(8) for game in moves_in_play(KIDS, seed)]
    views, rows = np.vstack([view.packed for view in views]), np.arange(len(views))
    logits = make_bot("expert", KIDS).evaluate_many(views)[0]

    def loss(bot):
        return (logits.max(axis=1) - logits[rows, bot.choose_many(views, rows)]).clip(0, 100).sum()

    assert loss(make_bot(f"{name}@simulations=100", KIDS)) < 0.6 * loss(make_bot("greedy", KIDS))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["expert", "champion"])
@pytest.mark.parametrize("kind", ["card", "wild", "remove", "dead"])
def test_a_chance_is_that_of_playing_the_move_out(name, kind):
    """A wasted wild card once seemed 18 points worse than it is."""
    coach, batch, misses = make_bot(name, KIDS), se.Batch(KIDS, 300, autoreset=False), []
    views = (game.view() for seed in range(99) for game in moves_in_play(KIDS, seed)[3::5])
    for view in islice((v for v in views if any(m.kind == kind for m in v.legal_moves())), 10):
        move = [move for move in view.legal_moves() if move.kind == kind][-1]
        batch.fill(view, seed=0)
        batch.advance(np.full(300, move.action))
        scored = (batch.play_out("expert")[:, view.seat].mean() + 1) / 2
        misses.append(coach.compare(view, [move]).values[move] - scored)
    assert len(misses) == 10 and np.sqrt(np.mean(np.square(misses))) < 0.06


def rearranged(rules, change):
    stored = rules_to_dict(rules)
    return rules_from_dict(stored | {"board": change(np.array(stored["board"], object)).tolist()})


def shuffled(board):
    cards = np.flatnonzero(board != board[0, 0])
    board.flat[cards] = np.random.default_rng(0).permutation(board.flat[cards])
    return board


@pytest.mark.parametrize(("variant", "change"), [("kids", np.rot90), ("travel", shuffled)])
def test_the_networks_play_a_turned_or_rearranged_board_and_say_so_once(variant, change):
    rules = rearranged(se.load_rules(variant), change)
    names = ["ppo", "expert", "champion@simulations=8", shipped.FOLDER / f"{variant}.safetensors"]
    weights._say_once.cache_clear()
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        bots = [make_bot(name, rules) for name in names]
        make_bot("expert", se.load_rules(variant))
    assert len(said) == 2  # of the shipped network, and of the file
    assert all(f"{variant}, with another board" in str(each.message) for each in said)
    assert score(bots[1], "greedy", rules, 1500) > 0.55
    view = se.Game(rules, seed=0).view()
    assert all(bot.choose(view) in view.legal_moves() for bot in bots)
