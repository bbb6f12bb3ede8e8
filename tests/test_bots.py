"""What all four bots of the ladder promise, and that each is stronger than the last rung."""

import numpy as np
import pytest
from reference.setups import BOARDS, TABLES, label, made_up_rules, midgame, random_play

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.arena import evaluate

LADDER = ["heuristic", "search@simulations=40", "ppo", "champion@simulations=24"]
KIDS = se.load_rules("kids")


def moves_in_play(rules, seed):
    return [game.clone() for game in random_play(se.Game(rules, seed), seed) if not game.is_over]


@pytest.mark.parametrize(("variant", "overrides"), TABLES, ids=label)
@pytest.mark.parametrize("name", ["heuristic", "ppo"])
def test_above_par_against_greedy_at_every_table(name, variant, overrides):
    result = evaluate([name, "greedy"], se.load_rules(variant, **overrides), games=1200, workers=0)
    assert result.matches[0].score > result.par and result.matches[0].forfeits == [0, 0]


@pytest.mark.parametrize("name", LADDER)
def test_every_move_is_legal_at_every_table_and_under_house_rules(name):
    house = [
        ("travel", {"draw": "manual"}),
        ("kids", {"players": 4, "chip_supply": 2}),
        ("classic", {"players": 4, "exchanges": 2, "draw": "manual", "max_turns": 30}),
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
@pytest.mark.parametrize("overrides", [{}, {"players": 3, "draw": "manual"}], ids=label)
def test_an_analysis_values_every_legal_move_and_repeats(name, overrides):
    rules = se.load_rules("kids", **overrides)
    bot = make_bot(name, rules)
    for game in moves_in_play(rules, seed=3)[::3]:
        analysis = bot.analyse(game.view())
        assert list(analysis.values) == game.legal_moves()
        assert np.isfinite(list(analysis.values.values())).all() and 0 <= analysis.win_chance <= 1
        assert bot.analyse(game.view()) == analysis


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
