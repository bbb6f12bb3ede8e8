"""What a tournament does with the luck that a value measures."""

import csv
import math
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

from sequence_agents.arena import Sprt, evaluate, load_result, luck, schedule, tournament
from sequence_agents.arena.played import Played
from sequence_agents.arena.progress import Progress
from sequence_agents.arena.reports.text import percent
from sequence_agents.arena.stats.sprt import SequentialTest
from sequence_agents.cli import main
from sequence_env import load_rules
from sequence_env.record import load_games

BOTS = ["heuristic", "greedy"]


def recount(rules, team_of, rotations):
    """A side's plain and adjusted score in each deal, from the records alone."""
    value, plain, lucks = luck.find_luck(rules), [], []
    for number, game in enumerate(load_games("all.jsonl")):
        actions = np.array([move.action for _, move in game.history], np.int16)
        measured = value.measure(np.array([game.seed], np.uint64), actions, [len(actions)])
        plain.append(game.scores[team_of(number)])
        lucks.append(measured[0, team_of(number)])
    plain, lucks = (np.reshape(column, (-1, rotations)).mean(axis=1) for column in (plain, lucks))
    return plain, plain - lucks


@pytest.mark.parametrize(
    ("first", "overrides"),
    [
        ("heuristic", {"draw": "manual"}),
        ("heuristic+greedy", {"players": 6, "teams": 3}),
        ("{}:Faulty@fault=divide+greedy", {"players": 4}),
    ],
)
def test_the_adjusted_score_is_each_games_score_less_its_luck(first, overrides, players):
    rules, bots = load_rules("classic", **overrides), [first.format(players), "greedy"]
    settings = {"games": 24, "workers": 0}
    (match,) = evaluate(bots, rules, remove_luck=True, records="all.jsonl", **settings).matches
    plain, adjusted = recount(rules, lambda number: number % rules.teams, rules.teams)
    assert match.adjusted.score == pytest.approx(adjusted.mean(), abs=1e-6)
    assert match.adjusted.worth == pytest.approx(plain.var() / adjusted.var(), rel=1e-4)
    (unadjusted,) = evaluate(bots, rules, **settings).matches
    assert (match.score, match.ci95) == (unadjusted.score, unadjusted.ci95)
    assert unadjusted.adjusted is None


def test_each_team_of_a_mixed_table_has_its_own():
    rules, settings = load_rules("classic", players=3), {"mixed": True, "remove_luck": True}
    result = evaluate([*BOTS, "random"], rules, games=24, records="all.jsonl", **settings)
    for place, team in enumerate(result.table.teams):
        own = [seating.index(place) for seating in result.table.seatings]
        adjusted = recount(rules, lambda number, own=own: own[number % 6], 6)[1]
        assert team.adjusted.score == pytest.approx(adjusted.mean(), abs=1e-6)
        assert percent(team.adjusted.score) in result.to_html()


def test_it_is_in_every_output_and_decides_the_ratings(capsys):
    outputs = ["--json", "r.json", "--csv", "r.csv", "--html", "r.html"]
    assert main(["evaluate", *BOTS, "--games", "60", "--remove-luck", *outputs]) == 0
    result, printed = load_result("r.json"), capsys.readouterr().out
    adjusted = result.matches[0].adjusted
    (row,) = csv.DictReader(Path("r.csv").read_text().splitlines())
    assert (float(row["adjusted_ci95_low"]), float(row["adjusted_ci95_high"])) == adjusted.ci95
    for shown in (printed, Path("r.html").read_text(encoding="utf-8")):
        assert percent(adjusted.score) in shown and percent(adjusted.ci95[1]) in shown
    (rating,) = (rating for rating in result.ratings if not rating.is_anchor)
    elos = [400 * math.log10(share / (1 - share)) for share in (adjusted.score, *adjusted.ci95)]
    assert [rating.elo, *rating.ci95] == pytest.approx(elos, abs=0.01)


def test_an_interval_that_leaves_the_elo_scale_gives_way_to_the_plain_one():
    plain, adjusted = (evaluate(["greedy", "random"], games=20, remove_luck=r) for r in (0, 1))
    assert adjusted.matches[0].adjusted.ci95[1] > 1 and adjusted.ratings == plain.ratings


def test_a_precision_is_reached_sooner_whatever_the_pieces(monkeypatch):
    (match,) = evaluate(BOTS, precision=5, remove_luck=True).matches
    low, high = match.adjusted.ci95
    assert 0.08 < high - low <= 0.1 < match.ci95[1] - match.ci95[0]
    monkeypatch.setattr(schedule, "_LARGEST_PIECE", 7)
    assert evaluate(BOTS, precision=5, remove_luck=True).matches == [match]


def test_the_sequential_test_is_fed_the_adjusted_scores():
    result = evaluate(BOTS, sprt=Sprt(0, 60), remove_luck=True, records="all.jsonl")
    again = SequentialTest(Sprt(0, 60), 2, adjusted=True)
    scores = recount(load_rules("classic"), lambda number: number % 2, 2)[1].tolist()
    assert again.feed(scores) == len(scores) and again.decision == result.sprt.decision
    assert again.llr == pytest.approx(result.sprt.llr, abs=1e-3)


def test_a_resumed_match_has_the_unbroken_ones(monkeypatch):
    settings = {"games": 20, "remove_luck": True}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Progress, "advance", lambda *_: signal.default_int_handler(2, None))
        evaluate(BOTS, journal="kept", **settings)
    with pytest.raises(ValueError, match="started with --remove-luck"):
        evaluate(BOTS, games=20, journal="kept", resume=True)
    resumed = evaluate(BOTS, journal="kept", resume=True, **settings)
    assert resumed.matches == evaluate(BOTS, **settings).matches


@pytest.mark.slow
def test_workers_measure_the_luck_of_their_own_games(monkeypatch):
    here = evaluate(BOTS, games=20, remove_luck=True)
    monkeypatch.setattr(Played, "with_luck", lambda *_: pytest.fail("it was measured here"))
    assert evaluate(BOTS, games=20, remove_luck=True, workers=2).matches == here.matches


def test_a_league_measures_its_stored_games_once(monkeypatch):
    expected = evaluate(BOTS, games=20, remove_luck=True).matches
    evaluate(BOTS, games=20, league="L")
    monkeypatch.setattr(tournament, "play_missing", lambda *_: pytest.fail("games were played"))
    assert evaluate(league="L", remove_luck=True).matches == expected
    assert evaluate(league="L", luck_value=luck.FOLDER / "tiny.safetensors").matches != expected
    monkeypatch.setattr(Played, "with_luck", lambda *_: pytest.fail("it was measured again"))
    assert evaluate(league="L", remove_luck=True).matches == expected


def test_rules_that_no_value_fits_need_one_to_be_named(capsys):
    command = ["evaluate", *BOTS, "--games", "10", "--rule", "line=6", "--league", "L"]
    assert main([*command, "--remove-luck"]) == 2
    assert "--luck-value" in capsys.readouterr().err and not Path("L").exists()
    shutil.copy(luck.FOLDER / "classic.safetensors", "mine.safetensors")
    assert main([*command, "--luck-value", "mine.safetensors", "--csv", "mine.safetensors"]) == 2
    assert main([*command, "--luck-value", "mine.safetensors", "--json", "r.json"]) == 0
    assert load_result("r.json").matches[0].adjusted.worth > 0
