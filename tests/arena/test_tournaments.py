import random
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from sequence_agents.arena import Sprt, evaluate, load_result, play_game, schedule
from sequence_agents.arena.competitors import split_team
from sequence_agents.arena.reports.text import percent
from sequence_agents.cli import main
from sequence_env import View, load_rules
from sequence_env.opponents import GreedyBot
from sequence_env.record import RecordFile, load_games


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


@pytest.mark.slow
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
    assert sorted(tuple(bot.seats) for bot in made) == sorted([(0,), (1,), (2,), (3,)] * 3)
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


@pytest.mark.slow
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


def reach(side):
    return max(side.score - side.ci95[0], side.ci95[1] - side.score)


def test_each_match_is_played_to_the_precision_and_little_further(monkeypatch):
    bots = ["greedy", "random", "random"]
    result = evaluate(bots, "kids", precision=4, records="all.jsonl", save_games={700: "700.json"})
    assert all(0.035 < reach(match) <= 0.04 for match in result.matches)
    lopsided, _, even = result.matches
    assert 2 * lopsided.games < even.games
    records = RecordFile("all.jsonl")
    assert len(records) == even.first_game + even.games
    assert records.game(700).history == load_games("700.json")[0].history
    assert [seat.name for seat in records.record(even.first_game - 1).seats] == ["random", "greedy"]
    assert lopsided == evaluate(bots[:2], "kids", games=lopsided.games).matches[0]
    monkeypatch.setattr(schedule, "_LARGEST_PIECE", 37)
    assert evaluate(bots, "kids", precision=4).matches == result.matches
    assert evaluate(bots[1:], "kids", precision=1, games=50).matches[0].games == 50


def test_a_mixed_table_is_played_until_every_team_is_precise():
    rules = load_rules("kids", players=3)
    table = evaluate(["greedy", "random", "random"], rules, mixed=True, precision=5).table
    assert 0.04 < max(map(reach, table.teams)) <= 0.05


def test_minutes_are_shared_among_the_matches_and_end_play(monkeypatch):
    ticks = iter(range(10**6))  # a second at each look at the clock
    monkeypatch.setattr(schedule, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    monkeypatch.setattr(schedule, "_LARGEST_PIECE", 8)
    bots = ["greedy", "random", "random"]
    result = evaluate(bots, "kids", minutes=2)
    games = [match.games for match in result.matches]
    assert 120 <= next(ticks) <= 125 and 20 < min(games) >= max(games) - 8
    assert result.matches[0] == evaluate(bots, "kids", games=games[0]).matches[0]
    assert all(match.games >= 2 for match in evaluate(bots, "kids", minutes=1e-9).matches)


def test_a_contest_has_a_fresh_seed_and_uses_no_deal_twice():
    bots, settings = ["greedy", "random", "random"], {"games": 20, "contest": True}
    result = evaluate(bots, "kids", records="all.jsonl", **settings)
    seed, games = result.settings["seed"], load_games("all.jsonl")
    assert len({game.seed for game in games}) == 60 == sum(m.deals for m in result.matches)
    assert seed != evaluate(bots, "kids", **settings).settings["seed"]
    assert evaluate(bots, "kids", seed=seed, **settings).matches == result.matches
    assert play_game(bots, "kids", number=33, seed=seed, **settings).history == games[33].history


def test_partners_take_their_teams_seats_in_turn():
    rules = load_rules("classic", players=4)
    result = evaluate(["greedy+random", "heuristic"], rules, games=4, records="all.jsonl")
    assert [[seat.name[0] for seat in record.seats] for record in RecordFile("all.jsonl")] == [
        list(seats) for seats in ("ghrh", "hghr", "rhgh", "hrhg")
    ]
    assert [rating.bot for rating in result.ratings] == ["heuristic", "greedy+random"]
    moves = sum(len(game.history) for game in load_games("all.jsonl"))
    assert sum(timing.moves for timing in result.timing) == moves
    twins, alone, pair = (
        evaluate([bot, "random"], rules, games=40).matches[0]
        for bot in ("greedy+greedy", "greedy", ("greedy", "random"))
    )
    assert (twins.deal_scores, twins.mean_turns) == (alone.deal_scores, alone.mean_turns)
    assert pair.bots[0] == "greedy+random" and pair.mean_turns > alone.mean_turns + 5


def test_a_partners_fault_is_its_own_and_its_teams_loss(players):
    faulty = f"{players}:Faulty@fault=divide"
    rules = load_rules("classic", players=4)
    result = evaluate([f"random+{faulty}", "random"], rules, games=8, workers=0)
    assert [(c.bot, c.entrant, c.forfeits, c.first_game) for c in result.faults] == [
        (faulty, 0, 2, 2)
    ]
    assert result.matches[0].forfeits == [2, 0]


@pytest.mark.parametrize(
    ("text", "bots"),
    [
        ("greedy + random", ["greedy", "random"]),
        ("search@c=1e+3", ["search@c=1e+3"]),
        ("search@c=1e+3+greedy", ["search@c=1e+3", "greedy"]),
        ("greedy+a.py:Bot", ["greedy+a.py:Bot"]),
        ("random+a.py:Bot", ["random", "a.py:Bot"]),
        ("c++/b.py:Bot+c++/b.py:Bot", ["c++/b.py:Bot", "c++/b.py:Bot"]),
        ("ppo@weights=lr+greedy+random", ["ppo@weights=lr+greedy", "random"]),
    ],
)
def test_a_plus_parts_bots_but_no_path_or_setting(text, bots):
    for folder in ("c++", "lr+greedy"):
        Path(folder).mkdir()
    for file in ("a.py", "greedy+a.py", "c++/b.py"):
        Path(file).touch()
    assert split_team(text) == bots


def test_cross_play_is_each_pairs_match_against_the_last(capsys):
    command = ["evaluate", "greedy", "heuristic", "random", "--cross-play", "--games", "20"]
    assert main([*command, "--json", "r.json", "--html", "r.html"]) == 0
    result = load_result("r.json")
    scores = {match.bots[0]: percent(match.score) for match in result.matches}
    assert len(scores) == 6 and {match.bots[1] for match in result.matches} == {"random"}
    row = ["random", scores["greedy+random"], scores["heuristic+random"], scores["random+random"]]
    assert row in [line.split() for line in capsys.readouterr().out.splitlines()]
    assert Path("r.html").read_text(encoding="utf-8").count("<small>") == 9
    alone = evaluate(["heuristic+random", "random"], load_rules("classic", players=4), games=20)
    assert alone.matches[0].mean_turns == result.matches[4].mean_turns
