import random
from collections import Counter

import numpy as np
import pytest

from sequence_agents.arena import Sprt, evaluate, play_game, schedule
from sequence_env import View, load_rules
from sequence_env.opponents import GreedyBot
from sequence_env.record import load_games


def recount(games, teams, team_of):
    """A side's score in each game, from the records alone."""
    for number, game in enumerate(games):
        team = team_of(number)
        if game.forfeiter is not None:
            yield 0 if game.forfeiter % teams == team else 1 / (teams - 1)
        else:
            yield 1 / teams if game.winner is None else float(game.winner == team)


@pytest.mark.parametrize(
    ("variant", "overrides"),
    [
        ("travel", {"draw": "manual", "max_turns": 30}),
        ("kids", {"players": 4, "first": "cut", "max_turns": 24}),
        ("classic", {"players": 6, "teams": 3}),
    ],
)
def test_a_match_agrees_with_its_records(variant, overrides):
    rules = load_rules(variant, **overrides)
    teams = rules.teams
    (match,) = evaluate(["greedy", "random"], rules, games=59, records="all.jsonl").matches
    games = load_games("all.jsonl")
    assert match.games == len(games) == 60 == match.deals * teams
    assert [game.seed for game in games] == [
        game.seed for game in games[::teams] for _ in range(teams)
    ]
    assert len({game.seed for game in games}) == match.deals
    scores = list(recount(games, teams, lambda number: number % teams))
    assert match.score == pytest.approx(np.mean(scores))
    assert match.score > 1 / teams
    assert (match.wins, match.draws, match.losses) == tuple(map(scores.count, (1, 1 / teams, 0)))
    by_deal = Counter(np.reshape(scores, (-1, teams)).mean(axis=1).round(9).tolist())
    assert {round(score, 9): deals for score, deals in match.deal_scores} == by_deal
    assert match.truncations == sum(game.truncated for game in games)
    assert match.mean_turns == pytest.approx(np.mean([game.turns for game in games]))
    starters = recount(games, teams, lambda number: games[number].history[0][0] % teams)
    assert match.first_seat_score == pytest.approx(np.mean(list(starters)))


def test_batches_and_single_games_give_one_result(monkeypatch, repeatable):
    def play():
        return repeatable(evaluate(["random", "greedy", "greedy"], "travel", games=90, seed=3))

    batched = play()
    monkeypatch.setattr(schedule, "_LARGEST_PIECE", 1)
    assert play() == batched


def test_any_number_of_workers_gives_one_result(players, repeatable):
    bots = [f"{players}:Careless", f"{players}:Dice", "greedy"]
    one, two = (evaluate(bots, "kids", games=60, workers=workers) for workers in (1, 2))
    assert repeatable(one) == repeatable(two)
    assert [(r.bot, r.elo) for r in one.ratings if r.is_anchor] == [("greedy", 0)]


def test_a_python_bot_gets_only_its_view_and_a_seed_of_its_own():
    made = []

    class Watcher:
        def __init__(self, rules, seed):
            self.seed, self.seats = seed, set()
            made.append(self)

        def choose(self, view):
            assert type(view) is View and view.seat == view.to_move
            self.seats.add(view.seat)
            return str(view.legal_moves()[0])

    generators = random.getstate(), np.random.get_state()[1].tolist()
    rules = load_rules("classic", players=4)
    result = evaluate([Watcher, "random"], rules, games=6, workers=0, records="all.jsonl")
    assert not result.faults
    assert [bot.seats for bot in made] == [{0}, {2}, {1}, {3}] * 3
    seeds = {bot.seed for bot in made}
    assert len(seeds) == 12 and seeds.isdisjoint(game.seed for game in load_games("all.jsonl"))
    assert generators == (random.getstate(), np.random.get_state()[1].tolist())


def test_a_compiled_bots_subclass_plays_by_its_own_choose():
    class Contrary(GreedyBot):
        def choose(self, view):
            return view.legal_moves()[0]

    assert evaluate([Contrary, "greedy"], "kids", games=40, workers=0).matches[0].score < 0.3


def test_a_bot_object_plays_as_its_name_does():
    rules = load_rules("kids")
    named = evaluate(["greedy", "random"], rules, games=50).matches[0]
    supplied = evaluate(
        {"greedy": GreedyBot(rules), "random": "random"}, rules, games=50, workers=0
    )
    assert supplied.matches[0] == named
    with pytest.raises(ValueError, match="other rules"):
        evaluate([GreedyBot(rules), "random"], "travel", workers=0)


def test_an_unguarded_script_plays_its_own_class_in_a_worker(start, tmp_path):
    (tmp_path / "script.py").write_text(
        "import os\n"
        "from sequence_agents.arena import evaluate\n"
        "open('runs.txt', 'a').write('x')\n"
        "home = os.getpid()\n"
        "class First:\n"
        "    def __init__(self, rules, seed): assert os.getpid() != home\n"
        "    def choose(self, view): return view.legal_moves()[0]\n"
        "assert not evaluate([First, 'random'], 'kids', games=4).faults\n"
    )
    assert start("script.py").wait() == 0
    assert (tmp_path / "runs.txt").read_text() == "x"


@pytest.mark.parametrize(
    ("variant", "players", "bots", "rotations"),
    [("kids", 3, 3, 6), ("kids", 4, 4, 24), ("classic", 4, 4, 4), ("classic", 9, 3, 6)],
)
def test_a_mixed_table_gives_every_bot_every_seat(variant, players, bots, rotations):
    rules = load_rules(variant, players=players)
    names = ["random", "greedy", "random", "random"][:bots]
    table = evaluate(names, rules, games=40, mixed=True).table
    assert len(table.seatings) == rotations and table.games == -(-40 // rotations) * rotations
    for sitters in zip(*table.seatings, strict=True):
        assert Counter(sitters) == dict.fromkeys(range(bots), rotations // bots)
    for seating in table.seatings:
        teams = sorted(sorted(set(seating[team :: rules.teams])) for team in range(rules.teams))
        assert teams == [team.entrants for team in table.teams]
    assert sum(team.score for team in table.teams) == pytest.approx(1)
    assert "greedy" in max(table.teams, key=lambda team: team.score).bots


def test_a_sequential_test_stops_at_its_verdict():
    stronger = evaluate(["greedy", "random"], "kids", sprt=True, records="all.jsonl")
    assert stronger.sprt.decision == "H1" and stronger.sprt.llr >= stronger.sprt.bounds[1]
    assert stronger.matches[0].games == len(load_games("all.jsonl")) < 300
    assert evaluate(["random", "greedy"], "kids", sprt=Sprt(0, 50)).sprt.decision == "H0"
    cut_short = evaluate(["greedy", "greedy"], "kids", sprt=True, games=20)
    assert (cut_short.sprt.decision, cut_short.matches[0].games) == ("undecided", 20)


def test_a_game_played_alone_is_the_tournaments(players):
    bots, settings = ["greedy", "random", f"{players}:Dice"], {"games": 20, "seed": 4, "workers": 0}
    evaluate(bots, "kids", records="all.jsonl", save_games={33: "33.json"}, **settings)
    games = load_games("all.jsonl")
    assert load_games("33.json")[0].history == games[33].history
    for number in (0, 13, 33, 59):
        alone = play_game(bots, "kids", number=number, **settings)
        assert (alone.seed, alone.history) == (games[number].seed, games[number].history)
