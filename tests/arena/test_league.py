import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sequence_agents.arena import evaluate, load_result, play_game, summary
from sequence_agents.arena.journal import Journal
from sequence_agents.arena.progress import Progress
from sequence_agents.bots.heuristic import HeuristicBot
from sequence_agents.bots.loading.shipped import FOLDER
from sequence_agents.cli import main
from sequence_env import load_rules
from sequence_env.errors import InputError
from sequence_env.opponents import GreedyBot
from sequence_env.record import RecordFile

BOT = """
from pathlib import Path
class Mine:
    def __init__(self, rules, seed):
        self.place = int((Path(__file__).parent / "place.txt").read_text())
    def choose(self, view):
        return view.legal_moves()[self.place]
"""


@pytest.fixture
def played(monkeypatch, in_process):
    """How many games have been stored since it was last called. They are played in this process."""
    sizes, add = [], Journal.add

    def counting(journal, key, games, value):
        sizes.append(len(games.games))
        add(journal, key, games, value)

    monkeypatch.setattr(Journal, "add", counting)

    def take():
        total = sum(sizes)
        sizes.clear()
        return total

    return take


@pytest.fixture
def mine():
    Path("mine.py").write_text(BOT)
    Path("place.txt").write_text("0")
    return "mine.py:Mine"


def outcomes(result):
    return {
        tuple(m.bots): (m.deal_scores, m.mean_turns, m.ci95, m.forfeits) for m in result.matches
    }


def two_at_a_time(result, rules, **settings):
    alone = (outcomes(evaluate(m.bots, rules, workers=0, **settings)) for m in result.matches)
    return {pair: outcome for found in alone for pair, outcome in found.items()}


def test_only_missing_games_are_played_and_they_are_the_two_bot_commands(played, players, capsys):
    faulty = f"{players}:Faulty@fault=divide"
    evaluate(["greedy", f"{players}:Dice", "random"], "kids", games=20, seed=5, league="L")
    assert played() == 3 * 20
    evaluate([faulty], league="L")
    assert played() == 3 * 20
    evaluate(["random", "greedy"], league="L")
    assert played() == 0
    raised = evaluate(games=30, league="L", records="all.jsonl")
    assert played() == 6 * 10
    capsys.readouterr()
    assert main(["evaluate", "--league", "L", "--json", "r.json", "--csv", "c", "--html", "h"]) == 0
    printed = capsys.readouterr()
    assert (printed.out, printed.err, played()) == (f"{raised}\n", "", 0)
    assert load_result("r.json") == raised
    assert outcomes(raised) == two_at_a_time(raised, "kids", games=30, seed=5)
    (cause,) = raised.faults
    record = RecordFile("all.jsonl").record(cause.first_game)
    assert record.seats[record.game.forfeiter].name == faulty and cause.forfeits == 3 * 15


def test_teams_join_a_league(played):
    rules = load_rules("classic", players=4)
    evaluate(["greedy+random", "random+random"], rules, games=8, league="L")
    assert main(["evaluate", "random+greedy", "--league", "L"]) == 0
    result = evaluate(league="L")
    assert len(result.matches) == 3 and outcomes(result) == two_at_a_time(result, rules, games=8)


def test_a_newcomer_plays_for_the_leagues_precision(played):
    first = evaluate(["greedy", "random"], "kids", precision=8, league="L")
    assert first.matches == evaluate(["greedy", "random"], "kids", precision=8).matches
    played()
    old, *new = evaluate(["heuristic"], league="L").matches
    assert old == first.matches[0] and played() == sum(match.games for match in new)
    assert all(0.04 < (match.ci95[1] - match.ci95[0]) / 2 <= 0.08 for match in new)


def test_a_focus_adds_games_only_to_the_matches_named(played):
    def games(*bots, **settings):
        return [match.games for match in evaluate(bots, league="L", **settings).matches]

    assert games("greedy", "random", "heuristic", rules="kids", games=10) == [10, 10, 10]
    assert games("heuristic", "greedy", games=40, focus=True) == [10, 40, 10]
    assert games("random", games=20, focus=True) == [20, 40, 20]
    assert games("ppo") == [20, 40, 10, 20, 10, 10] and played() == 110
    evaluate(league="L", records="all.jsonl", arrays="all.npz", save_games={59: "59.json"})
    alone = play_game(["greedy", "heuristic"], "kids", number=39)
    assert RecordFile("all.jsonl").game(59).history == alone.history
    assert RecordFile("59.json").game(0).history == alone.history


def test_after_play_against_the_clock_a_newcomer_catches_up(played):
    games = evaluate(["greedy", "random"], "kids", minutes=1e-4, league="L").matches[0].games
    assert [m.games for m in evaluate(["heuristic"], league="L").matches] == [games] * 3


@pytest.mark.parametrize(("file", "edit"), [("place.txt", "-1"), ("mine.py", BOT + "EDITED = 1")])
def test_a_changed_bot_is_a_new_entrant(file, edit, mine, played, capsys):
    old = evaluate([mine, "greedy"], "kids", games=20, league="L").matches[0]
    before = Path(file).read_text()
    Path(file).write_text(edit)
    unnamed = evaluate(["random"], league="L")
    assert f"{mine} has changed" in capsys.readouterr().err
    assert list(outcomes(unnamed)) == [(mine, "greedy"), ("greedy", "random")]
    assert f"Not played: {mine} v random" in str(unnamed)
    both = evaluate([mine], games=30, league="L")
    assert both.settings["bots"] == [f"{mine}#1", "greedy", "random", mine]
    assert len(both.ratings) == 4 and both.matches[0].deal_scores == old.deal_scores
    fresh = evaluate(["greedy", mine], "kids", games=30)
    assert outcomes(both)["greedy", mine] == outcomes(fresh)["greedy", mine]
    Path(file).write_text(before)
    played()
    assert evaluate([mine], league="L").settings["bots"] == [mine, "greedy", "random", f"{mine}#2"]
    assert played() == 10 + 30


def test_data_edited_during_play_reaches_no_stored_game(mine, played, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"place\.txt changed"):
        patch.setattr(Progress, "advance", lambda *_: Path("place.txt").write_text("-1"))
        evaluate([mine, "greedy"], "kids", games=20, league="L")
    Path("place.txt").write_text("0")
    resumed = evaluate(league="L", resume=True)
    assert played() == 20 and outcomes(resumed) == two_at_a_time(resumed, "kids", games=20)


def test_a_built_in_bot_that_a_release_changed_is_a_new_entrant(monkeypatch):
    evaluate(["heuristic", "random"], "kids", games=10, league="L")
    monkeypatch.setattr(
        HeuristicBot, "_choose_many", lambda s, *a: GreedyBot(s.rules).choose_many(*a)
    )
    result = evaluate(["heuristic"], league="L")
    assert list(outcomes(result)) == [("heuristic#1", "random"), ("random", "heuristic")]


def test_a_bot_is_found_again_from_elsewhere_under_any_spelling(mine, played, monkeypatch):
    evaluate([mine, "greedy"], "kids", games=4, league="L")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    result = evaluate([f"../{mine}", "random"], league="../L")
    assert result.settings["bots"] == [mine, "greedy", "random"] and played() == 3 * 4
    assert len(evaluate(["heuristic", f"./../{mine}"], league="../L").matches) == 6


def test_an_object_plays_only_while_it_is_given(played, capsys):
    class First:
        def __init__(self, rules, seed): ...
        def choose(self, view):
            return view.legal_moves()[0]

    evaluate([First, "greedy"], "kids", games=4, league="L")
    assert len(evaluate(["random"], league="L").matches) == 2
    assert "First was given as an object" in capsys.readouterr().err
    assert len(evaluate([First], league="L").matches) == 3 and played() == 3 * 4


def test_a_dropped_entrant_leaves_the_table_and_can_return_with_its_games(played, capsys):
    whole = evaluate(["greedy", "random", "heuristic"], "kids", games=10, league="L")
    assert main(["evaluate", "--league", "L", "--drop", "randm"]) == 2
    assert "did you mean 'random'" in capsys.readouterr().err
    assert main(["evaluate", "--league", "L", "--drop", "random"]) == 0
    assert list(outcomes(evaluate(league="L"))) == [("greedy", "heuristic")]
    lone = evaluate(league="L", drop="greedy", csv="c", html="h", arrays="a", records="r")
    assert not lone.matches and "two entrants" in str(lone)
    assert evaluate(["random", "greedy"], league="L").matches == whole.matches
    assert played() == 3 * 10


def test_bad_input_leaves_the_league_as_it_was(played):
    evaluate(["greedy", "random"], "kids", games=4, league="L")
    before = Path("L/league.json").read_bytes()
    for bots, settings, message in (
        (["heuristic"], {"seed": 1}, "seed 0, not 1"),
        (["heuristic"], {"rules": "travel"}, "plays <Rules 'kids'"),
        (["heuristic"], {"move_timeout": 1}, "move_timeout None"),
        (["heuristic@depth=1"], {"games": 8}, "no setting 'depth'"),
        (["greedy+random"], {}, "needs 2 seats"),
    ):
        with pytest.raises(InputError, match=message):
            evaluate(bots, league="L", **settings)
        assert Path("L/league.json").read_bytes() == before
    Path("L/league.json").write_text(json.dumps(json.loads(before) | {"version": 3}))
    with pytest.raises(InputError, match="format version 3"):
        evaluate(league="L")
    Path("L/league.json").unlink()
    with pytest.raises(InputError, match="lost its league"):
        evaluate(["heuristic", "random"], league="L")


def test_a_network_on_other_rules_is_named_once_and_recorded(capsys, recwarn):
    rules = load_rules("kids", hand_size=2, exchanges=2)
    result = evaluate(["ppo", "greedy"], rules, games=2, league="L")
    assert capsys.readouterr().err.count("ppo plays other rules") == 1 and not recwarn
    note, none = result.settings["other_rules"]
    assert "hand_size 3, not 2" in note and not none
    assert evaluate(league="L").settings == result.settings


def test_a_twin_adds_no_false_precision_to_a_rating(monkeypatch):
    """Its match repeats the other's, deal for deal, so it is no second opinion."""

    def width(bots, league):
        ratings = evaluate(bots, "kids", games=2000, league=league).ratings
        return next(r.ci95[1] - r.ci95[0] for r in ratings if r.bot == "a")

    monkeypatch.setattr(summary, "_DEALS_AT_ONCE", 300)
    alone = width({"a": "heuristic", "b": "greedy"}, None)
    twins = {"a": "heuristic", "b": "greedy", "c": "greedy"}
    assert width(twins, "L") == pytest.approx(alone, rel=0.1)
    assert width(twins, None) < 0.85 * alone


@pytest.mark.parametrize("loss", ["missing", "empty", "older"])
def test_a_league_that_has_lost_games_says_so(loss):
    evaluate(["greedy", "random"], "kids", games=4, league="L")
    older = Path("L/games.sqlite").read_bytes()
    evaluate(games=8, league="L")
    Path("L/games.sqlite").unlink()
    if loss != "missing":
        Path("L/games.sqlite").write_bytes(older if loss == "older" else b"")
    for bots in ([], ["heuristic"]):
        with pytest.raises(InputError, match="has lost its games"):
            evaluate(bots, league="L")


def test_no_output_replaces_a_file_of_another_kind(mine, played):
    evaluate([mine, "greedy"], "kids", games=4, league="L", json="r.json")
    shutil.copy(FOLDER / "kids.safetensors", "resume.safetensors")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    for path in before.keys() - {Path("L/writer.lock")}:
        for output in {"json", "csv", "html", "records", "arrays", "journal"} - {path.suffix[1:]}:
            with pytest.raises(InputError):
                evaluate(["greedy", "random"], "kids", overwrite=True, **{output: path})
    for path in ("mine.py", "L/league.json"):
        with pytest.raises(InputError):
            evaluate(league="L", json=path)
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(("sample", "bot"), [("league-1", "Mine"), ("league-2", "Configured")])
def test_a_sample_league_opens_and_goes_on(sample, bot, samples, played):
    shutil.copytree(samples / sample, "L")
    shown = evaluate(league="L")
    assert played() == 0 and [match.games for match in shown.matches] == [6, 6, 6]
    assert outcomes(shown)["greedy", "random"][0] == [(0.5, 1), (1.0, 2)]
    raised = evaluate(["greedy", "random"], games=8, league="L")
    assert played() == 2 and raised.settings["bots"] == ["greedy", "random", f"mine.py:{bot}"]
    assert raised.matches[0] == evaluate(["greedy", "random"], "kids", games=8, seed=1).matches[0]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_a_second_writer_waits_and_finishes_what_a_killed_one_began(players, start, wait_until):
    def logged():
        return len(Path("log").read_text().splitlines()) if Path("log").exists() else 0

    slow = f"{players}:Logged@log=log,gate=gate,after=25"
    command = ["-m", "sequence_agents.cli", "evaluate", "--league", "L", "--quiet"]
    Path("gate").touch()
    first = start(*command, slow, "greedy", "--variant", "kids", "--games", "40")
    wait_until(lambda: logged() > 25)
    second = start(*command, "random", stderr=subprocess.PIPE, text=True)
    assert "Waiting" in second.stderr.readline()
    wait_until(lambda: evaluate(league="L").matches)  # A reader need not wait.
    first.kill()
    first.wait()
    Path("gate").unlink()
    assert second.wait() == 0
    result = evaluate(league="L")
    assert len(result.matches) == 3 and logged() < 25 + 2 * 40 + 10
    assert outcomes(result) == two_at_a_time(result, "kids", games=40)
