import csv
import dataclasses
import json
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

from sequence_agents.arena import evaluate, load_result, tournament
from sequence_agents.arena.reports.text import percent
from sequence_agents.bots.analysis import Analysis
from sequence_agents.cli import main
from sequence_env import Game, load_rules
from sequence_env.errors import InputError
from sequence_env.record import RecordFile, load_games
from sequence_env.variants import rules_from_dict


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, text):
        self.texts.append(text)


def test_the_command_writes_one_result_in_every_form(capsys):
    outputs = ["--json", "r.json", "--csv", "r.csv", "--html", "r.html"]
    command = ["evaluate", "random", "greedy", "random", "--variant", "kids", "--games", "49"]
    assert main([*command, *outputs]) == 0
    printed = capsys.readouterr()
    assert sorted(path.name for path in Path().iterdir()) == ["r.csv", "r.html", "r.json"]
    result = json.loads(Path("r.json").read_text())
    assert rules_from_dict(result["settings"]["rules"]) == load_rules("kids")
    pairs = [match["bots"] for match in result["matches"]]
    assert pairs == [["random", "greedy"], ["random", "random"], ["greedy", "random"]]
    rows = csv.DictReader(Path("r.csv").read_text().splitlines())
    page = Page(Path("r.html").read_text(encoding="utf-8"))
    for match, row in zip(result["matches"], rows, strict=True):
        assert match["games"] == match["wins"] + match["draws"] + match["losses"] == 50
        assert [float(row["ci95_low"]), float(row["ci95_high"])] == match["ci95"]
        assert percent(match["score"]) in printed.out
        assert {percent(match["score"]), percent(1 - match["score"])} <= set(page.texts)
    assert "150/150" in printed.err
    assert page.tags.count("circle") == 3 and not page.attributes & {"src", "href"}


@pytest.mark.parametrize("mixed", [False, True])
def test_names_stay_text(mixed):
    class Rude:
        def __init__(self, rules, seed): ...
        def choose(self, view):
            raise ValueError("</pre><script>\x1b[2J")

    name = '=1+1,"<script>\x1b[2J\n'
    result = evaluate({name: Rude, "b": "random"}, "kids", games=2, workers=0, mixed=mixed)
    assert "script" not in Page(result.to_html()).tags
    assert "\x1b" not in str(result)
    assert next(csv.DictReader(result.to_csv().splitlines()))["bot"].startswith("'=1+1,\"<script>")
    assert json.loads(result.to_json())["settings"]["bots"][0] == name


def test_a_near_perfect_score_is_not_rounded_to_a_perfect_one():
    shown = map(percent, (0, 0.00001, 0.5, 0.99996, 1))
    assert list(shown) == ["0.0%", "0.001%", "50.0%", "99.996%", "100.0%"]


@pytest.mark.parametrize("second", ["random", "Faulty@fault=cheat", "Faulty@fault=construct"])
def test_arrays_hold_what_each_mover_saw_did_and_earned(second, players, monkeypatch):
    monkeypatch.setattr("sequence_agents.arena.arrays._GAMES_AT_ONCE", 3)
    rules = load_rules("kids", players=3, draw="manual")
    bots = ["greedy", "random", second if second == "random" else f"{players}:{second}"]
    result = evaluate(bots, rules, games=12, workers=0, records="all.jsonl", arrays="all.npz")
    expected = []
    for number, game in enumerate(load_games("all.jsonl")):
        seating = result.matches[number // 12].seatings[number % 3]
        for before, (seat, move) in zip(game.replay(), game.history, strict=False):
            view = before.view()
            seen = view.observation(), view.action_mask()
            expected.append((*seen, move.action, game.rewards[seat], number, seat, seating[seat]))
    names = ("observations", "masks", "actions", "returns", "games", "seats", "entrants")
    with np.load("all.npz") as arrays:
        for name, column in zip(names, zip(*expected, strict=True), strict=True):
            np.testing.assert_array_equal(arrays[name], column, name)
        assert arrays["bots"].tolist() == bots


def test_arrays_hold_histories_hands_and_the_values_of_bots_that_have_them():
    class Eager:
        def __init__(self, rules, seed): ...
        def analyse(self, view):
            return Analysis({move: move.action for move in view.legal_moves()}, 0.5)

        def choose(self, view):
            return max(move.action for move in view.legal_moves())

    evaluate(["ppo", Eager, "greedy"], "kids", games=4, workers=0, records="r", arrays="all.npz")
    positions = [then for game in load_games("r") for then in list(game.replay())[:-1]]
    with np.load("all.npz") as file:
        arrays = dict(file)
    has_values = arrays["entrants"] < 2
    values = arrays["values"][has_values]
    assert np.isnan(arrays["values"][~has_values]).all() and not np.isnan(values).any()
    np.testing.assert_array_equal(values.argmax(axis=1), arrays["actions"][has_values])
    assert np.isneginf(values[~arrays["masks"][has_values]]).all()
    for game, history, hands in zip(positions, arrays["history"], arrays["hands"], strict=True):
        past = [[(seat - game.to_move) % 2, move.action] for seat, move in game.history]
        assert history.tolist() == ([[-1, -1]] * 16 + past)[-16:]
        assert hands.sum(axis=1).tolist() == [len(game.hands[game.to_move - s]) for s in (0, 1)]
    evaluate(["greedy", "random"], "kids", games=2, arrays="all.npz")
    with np.load("all.npz") as file:
        assert "values" not in file


def test_the_samples_are_what_their_settings_still_give(samples):
    sample = json.loads((samples / "v1.json").read_text())
    settings = sample["settings"]
    result = evaluate(
        settings["bots"],
        rules_from_dict(settings["rules"]),
        games=settings["games"],
        seed=settings["seed"],
        arrays="now.npz",
    )
    now = json.loads(result.to_json())
    assert now.keys() == sample.keys() and now["settings"] == settings
    for key, value in sample["matches"][0].items():
        assert now["matches"][0][key] == (pytest.approx(value) if "ci95" in key else value)
    assert result.to_csv().split("\n")[0] == (samples / "v1.csv").read_text().split("\n")[0]
    with np.load(samples / "v1.npz") as then, np.load("now.npz") as arrays:
        for name in then:
            np.testing.assert_array_equal(arrays[name], then[name], name)


def test_the_command_saves_one_game_without_playing_the_rest(capsys):
    command = ["evaluate", "greedy", "random", "--variant", "kids", "--games", "1000000000"]
    assert main([*command, "--save-game", "987654321", "game.json"]) == 0
    assert Game.load("game.json").is_over
    assert [seat.name for seat in RecordFile("game.json").record(0).seats] == ["random", "greedy"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_first_releases_result_opens_whole(encoding, samples):
    text = (samples / "v1.json").read_text()
    Path("r.json").write_text(text, encoding=encoding, newline="\r\n")
    result = load_result("r.json")
    assert result.to_json() == text and result.to_csv() == (samples / "v1.csv").read_text()
    assert result.ratings[1].ci95[0] is None and "100.0%" in str(result)


@pytest.mark.parametrize("options", [{"mixed": True}, {"sprt": True}, {"precision": 20}])
def test_every_kind_of_result_is_read_back(options, players):
    bots = ["greedy", f"{players}:Faulty@fault=divide"]
    result = evaluate(bots, "kids", games=10, workers=0, json="r.json", **options)
    assert result.faults and load_result("r.json") == result


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{", "", "not the JSON"),
        ("tournament", "record", "not the JSON"),
        ('"version": 1', '"version": 2', "upgrade"),
        ('"score": 1.0', '"score": "all"', r"got `str` - at `\$.matches\[0\].score"),
        ('"wins": 4,', "", "missing required field `wins`"),
        ('"entrant": 1', '"entrant": 2', "do not fit"),
        ('"line": 4', '"line": 40', "damaged"),
    ],
)
def test_a_damaged_result_is_refused_with_its_cause(old, new, message, samples):
    Path("r.json").write_text((samples / "v1.json").read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        load_result("r.json")


def test_an_undecided_match_says_what_it_would_take():
    def timed(result, seconds):
        timing = [dataclasses.replace(t, seconds_per_move=seconds) for t in result.timing]
        return str(dataclasses.replace(result, timing=timing))

    result = evaluate(["random", "random"], "kids", games=20, seed=3)
    match = result.matches[0]
    lead, reach = abs(match.score - 0.5), max(abs(limit - match.score) for limit in match.ci95)
    assert 0 < lead < reach
    more = int(re.search(r"about ([\d,]+) more games", str(result))[1].replace(",", ""))
    assert more + 20 == pytest.approx(20 * (reach / lead) ** 2, rel=0.06)
    assert "--remove-luck" in timed(result, 0.01) and "--remove-luck" not in timed(result, 1e-6)
    assert "more games" not in timed(evaluate(["greedy", "random"], "kids", games=100), 0.01)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("gredy random", "did you mean 'greedy'"),
        ("greedy random --variant kidz", "did you mean 'kids'"),
        ("greedy", "at least two"),
        ("greedy none.py:Bot", "none.py"),
        ("greedy random@depth=1", "no setting 'depth'"),
        ("greedy random --games 0", "1 or more"),
        ("greedy random --seed -1", "0 or more"),
        ("greedy random --workers -1", "from 0"),
        ("greedy random --move-timeout nan", "above 0"),
        ("greedy random --json none/r.json", "no folder"),
        ("greedy random --html .", "not a file"),
        ("greedy random --json r --csv ./r", "two outputs"),
        ("greedy mine.py:Dice --json mine.py", "other than an earlier result"),
        ("greedy mine.py:Dice --save-game 0 mine.py", "other than an earlier record"),
        ("greedy random --save-game 1000 g.json", "from 0 to 999"),
        ("greedy random random --sprt", "exactly two"),
        ("greedy random --sprt --elo0 30", "below elo1"),
        ("greedy random --alpha 0.1", "needs --sprt"),
        ("greedy random random --mixed --players 4", "4 seats or of the 2 teams"),
        ("greedy random --send mine.py", "only to a cluster"),
        ("greedy random --precision 0", "above 0"),
        ("greedy random --precision 80", "points of score"),
        ("greedy random --minutes inf", "above 0"),
        ("greedy random --sprt --precision 1", "choose a sequential test or a precision"),
        ("greedy+randm random", "did you mean 'random'"),
        ("greedy+ random", "two or more bots"),
        ("greedy+random random --players 2", "needs 2 seats"),
        ("greedy+random random --cross-play", "single bots"),
        ("greedy random --cross-play --mixed", "mixed table or cross-play"),
        ("greedy random --drop greedy", "--league"),
        ("--league none", "no league in none"),
        ("greedy random --league mine.py", "is a file"),
        ("gredy random --league new", "did you mean 'greedy'"),
        ("greedy random --league new --contest", "same deals"),
        ("greedy random --league new --json new/league.json", "inputs"),
    ],
)
def test_bad_input_is_refused_before_any_game(words, message, players, capsys, monkeypatch):
    shutil.copy(players, "mine.py")
    monkeypatch.setattr(tournament, "play_missing", lambda *_: pytest.fail("games were played"))
    assert main(["evaluate", *words.split()]) == 2
    printed = capsys.readouterr()
    assert message in printed.err and printed.err.count("\n") == 1 and not printed.out
    assert [path.name for path in Path().rglob("*") if path.is_file()] == ["mine.py"]
