"""`sequence review`: whose moves cost what, judged without the hidden cards."""

import json
import shlex
import weakref
from pathlib import Path

import numpy as np
import pytest
from reference.setups import finished

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.bots.analysis import Analysis
from sequence_agents.cli import main
from sequence_agents.play.coach import assess, position_at, review
from sequence_agents.play.menu import find_coach
from sequence_agents.review import Losses, review_records, reviewing
from sequence_env.record import Record, RecordFile, Seat, save_games

KIDS = se.load_rules("kids")
QUICK = "search@simulations=60"
DATA = Path(__file__).parents[1] / "data"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def missed_win(other_hand=("whale", "shark"), seed=0):
    """Seat 0 could win with giraffe d1, and lets seat 1 win with the whale instead."""
    chips = {"b1": 0, "c1": 0, "b6": 1, "c6": 1}
    hands = [["giraffe", "unicorn"], list(other_hand)]
    game = se.Game.from_position(KIDS, chips, hands=hands, seed=seed)
    game.play("unicorn g3")
    return game


def won():
    game = missed_win()
    game.play("whale d6")
    return game


def seats(*names):
    return [Seat(name, person=name == "Ada") for name in names]


def test_a_missed_win_is_charged_to_the_bot_in_that_seat(capsys):
    games = [Record(won(), seats("a", "b")), Record(won(), seats("my bot", "a"))]
    save_games("my games.jsonl", games)
    assert main(["review", "my games.jsonl", "--coach", QUICK, "--json"]) == 0
    bots = {bot["name"]: bot for bot in json.loads(capsys.readouterr().out)["bots"]}
    assert list(bots) == ["b", "a", "my bot"]
    assert (bots["b"]["mean_loss"], bots["b"]["worst"]) == (0, [])
    (worst,) = bots["my bot"]["worst"]
    assert (worst["game"], worst["move"], worst["seat"]) == (1, 0, 0)
    assert worst["played"] == "unicorn g3" and worst["better"].endswith(" d1")
    assert worst["better_chance"] == 1 and worst["loss"] == bots["my bot"]["mean_loss"] > 0.02
    assert bots["a"]["mean_loss"] == worst["loss"] / 2
    kinds = {kind: part["mean_loss"] for kind, part in bots["a"]["by_kind"].items()}
    assert kinds == {"wild": worst["loss"], "card": 0}
    assert main(["review", "my games.jsonl", "--coach", QUICK, "--bot", "my bot"]) == 0
    text = capsys.readouterr().out
    assert worst["command"] in text and "wild card" in text and "board card" not in text


def test_the_hidden_cards_change_no_judgement():
    games = [missed_win(), missed_win(("fox", "lion"), seed=5)]
    save_games("games.jsonl", games)
    first, second = review_records("games.jsonl", coach=QUICK).bots["seat 0"].worst
    assert (first.better, first.loss) == (second.better, second.loss)


@pytest.mark.slow
def test_an_arenas_records_tell_the_weaker_bot_and_open_its_worst_move(capsys, monkeypatch):
    match = ["heuristic", "random", "--variant=kids", "--games=10", "--workers=1", "--quiet"]
    assert main(["evaluate", *match, "--records=games.jsonl"]) == 0
    capsys.readouterr()
    assert main(["review", "games.jsonl", "--coach", QUICK, "--json", "--worst=3"]) == 0
    strong, weak = json.loads(capsys.readouterr().out)["bots"]
    assert (strong["name"], weak["name"]) == ("heuristic", "random")
    assert strong["ci95"][1] < weak["ci95"][0]
    losses = [move["loss"] for move in weak["worst"]]
    assert len(losses) == 3 and losses == sorted(losses, reverse=True)

    opened = {}
    monkeypatch.setattr("sequence_agents.play.menu.Menu.add_installed_bots", lambda menu: None)
    monkeypatch.setattr(
        "sequence_agents.web.server.serve", lambda lobby, listener, at, **_: opened.update(at)
    )
    assert main([*shlex.split(weak["worst"][0]["command"])[1:], "--port=0"]) == 0
    record = RecordFile("games.jsonl").record(int(opened.get("number", 0)))
    view = position_at(record.game, int(opened["move"])).view()
    assert record.seats[view.seat].name == "random" and str(view.seat) == opened["seat"]
    advice = assess(find_coach(opened["coach"], KIDS)[1], view)
    assert advice.cost(record.game.history[int(opened["move"])][1]) == losses[0]


def test_released_records_of_several_variants_are_judged_by_seat():
    found = review_records(DATA / "records-version-1.jsonl", coach=QUICK, bots=["seat 1"])
    assert list(found.bots) == ["seat 1"] and found.games > 2


def test_locks_and_draws_are_kinds_of_their_own():
    rules = se.load_rules("kids", claims="choose", draw="manual", sequences_to_win=2)
    game = se.Game.from_position(rules, {"b1": 0, "c1": 0, "e1": 0}, hands=[["giraffe"], []])
    for move in ("giraffe d1", "lock b1 e1", "wait"):
        game.play(move)
    game.save("game.json")
    assert set(review_records("game.json").bots["seat 0"].by_kind) == {"card", "lock", "wait"}


def test_a_hand_that_a_person_has_yet_to_play_against_stays_secret():
    save_games("games.jsonl", [Record(missed_win(), seats("ppo", "Ada"))])
    with pytest.raises(se.InputError, match="no move to judge"):
        review_records("games.jsonl", coach=QUICK)


def test_only_one_game_is_held_at_a_time(monkeypatch):
    save_games("games.jsonl", [won()] * 8)
    seen, alive = [], []

    def watched(record, names=reviewing._open_seats):
        seen.append(weakref.ref(record))
        alive.append(sum(earlier() is not None for earlier in seen))
        return names(record)

    monkeypatch.setattr(reviewing, "_open_seats", watched)
    assert review_records("games.jsonl", coach=QUICK, games=6, worst=2).games == len(seen) == 6
    assert max(alive) <= 2


def test_ctrl_c_reports_the_games_so_far(capsys, monkeypatch):
    def interrupted(analyst, game, is_judged, judge=reviewing.decisions):
        if game.seed == 1:
            raise KeyboardInterrupt
        return judge(analyst, game, is_judged)

    save_games("games.jsonl", [won(), finished(se.Game(KIDS, 1), 1)])
    monkeypatch.setattr(reviewing, "decisions", interrupted)
    assert main(["review", "games.jsonl", "--coach", QUICK]) == 130
    assert capsys.readouterr().out.startswith("1 game of games.jsonl")


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: line[:-50],
        lambda line: line[50:],
        lambda line: line.replace(b"unicorn g3", b"unicorn g4"),
        lambda line: line.replace(b"unicorn g3", b"\xff\x00"),
    ],
)
def test_a_damaged_game_is_left_out_and_the_others_keep_their_numbers(damage, capsys):
    save_games("games.jsonl", [won()])
    good = Path("games.jsonl").read_bytes().strip()
    Path("games.jsonl").write_bytes(b"\n".join([damage(good), good, damage(good), good]))
    assert main(["review", "games.jsonl", "--coach", QUICK]) == 0
    text = capsys.readouterr().out
    assert text.startswith("2 games") and "Left out 2 damaged games" in text
    assert "game 2: " in text and "--game 1 " in text and "--game 3 " in text
    Path("games.jsonl").write_bytes(damage(good))
    assert main(["review", "games.jsonl", "--coach", QUICK]) == 2


def test_a_move_is_charged_to_whoever_had_the_seat_then():
    game = se.Game.from_position(KIDS, {"b1": 0, "c1": 0}, hands=[["giraffe", "unicorn"], ["fox"]])
    for move in ("unicorn g3", "fox f2", "giraffe d1"):
        game.play(move)
    taken_over = Seat("greedy", since=2, earlier=(Seat("mine"),))
    save_games("games.jsonl", [Record(game, [taken_over, Seat("ppo")])])
    bots = review_records("games.jsonl", coach=QUICK, bots=["mine", "greedy"]).bots
    assert {name: list(bot.by_kind) for name, bot in bots.items()} == {
        "mine": ["wild"],
        "greedy": ["card"],
    }
    assert list(review_records("games.jsonl", coach=QUICK, bots=["mine"]).bots) == ["mine"]


@pytest.mark.parametrize("coach", ["heuristic", QUICK, "ppo", "expert", "champion"])
def test_turning_in_a_dead_card_before_a_win_costs_nothing(coach):
    chips = {"b1": 0, "c1": 0, "f2": 1, "e5": 1}
    game = se.Game.from_position(KIDS, chips, hands=[["fox", "giraffe"], ["lion"]])
    game.play("dead fox")
    game.play("giraffe d1")
    judged = review(make_bot(coach, KIDS), game, 0)
    assert [decision.cost for decision in judged.decisions] == [0, 0] and not judged.costliest


@pytest.mark.parametrize(("error", "mistakes"), [(0.02, 0), (0.01, 1)])
def test_a_difference_within_the_coachs_noise_is_no_mistake(error, mistakes):
    game = se.Game(KIDS, 0)
    game.play(played := game.legal_moves()[0])

    class Coach:
        def analyse(self, view):
            values = dict.fromkeys(view.legal_moves(), 0.5) | {played: 0.45}
            return Analysis(values, 0.5, "chance", {played: error})

    assert len(review(Coach(), game, 0).costliest) == mistakes


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("missing.jsonl", "missing.jsonl"),
        ("empty.jsonl", "no move to judge"),
        ("games.jsonl --bot gredy", "no move by 'gredy'; did you mean 'greedy'"),
        ("games.jsonl --coach greedy", "cannot coach"),
        ("games.jsonl --coach heuristic", "does not value moves in chances"),
        ("games.jsonl --games 0", "games must be 1 or more"),
        ("games.jsonl --worst -1", "worst must be 1 or more"),
    ],
)
def test_bad_input_is_refused(words, cause, capsys):
    save_games("games.jsonl", [Record(won(), seats("greedy", "ppo"))])
    save_games("empty.jsonl", [])
    assert main(["review", *words.split()]) == 2
    printed = capsys.readouterr()
    assert cause in printed.err and not printed.out


def test_the_interval_holds_its_level_when_a_games_moves_go_together():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(500):
        losses = Losses()
        for level, moves in zip(rng.uniform(0, 0.1, 30), rng.integers(5, 30, 30), strict=True):
            losses.add_game([level] * moves)
        covered += losses.ci95[0] < 0.05 < losses.ci95[1]
    assert 0.92 < covered / 500 < 0.98
