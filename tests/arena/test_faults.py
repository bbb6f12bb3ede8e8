import sys
from pathlib import Path

import pytest

from sequence_agents.arena import evaluate
from sequence_agents.workers.processes import portable
from sequence_env import load_rules
from sequence_env.errors import InputError, RulesError
from sequence_env.opponents import GreedyBot
from sequence_env.record import load_games

CAUSES = [
    ("error", "ZeroDivisionError", "in divide"),
    ("error", "SystemExit", "in leave"),
    ("crash", "exit status 7", ""),
    ("timeout", "0.6 s", ""),
    ("illegal", "played illegally", ""),
    *[("crash", "Segmentation fault", "in segfault")] * (sys.platform != "win32"),
]


def play(bots, **settings):
    result = evaluate(bots, "kids", records="all.jsonl", overwrite=True, **settings)
    return result, [(game.forfeiter, game.history) for game in load_games("all.jsonl")]


@pytest.mark.parametrize(
    ("fault", "kind", "message"),
    [
        ("divide", "error", "ZeroDivisionError"),
        ("leave", "error", "SystemExit"),
        ("cheat", "illegal", "pass"),
        ("mumble", "illegal", "NoneType"),
    ],
)
def test_a_fault_forfeits_its_game_and_no_other(fault, kind, message, players, capsys):
    result, games = play([f"{players}:Faulty@fault={fault}", "greedy"], games=4, workers=0)
    (cause,), (match,) = result.faults, result.matches
    assert (cause.kind, cause.forfeits, cause.first_game, match.forfeits) == (kind, 2, 0, [2, 0])
    assert message in cause.message and (kind == "illegal" or f"in {fault}" in cause.traceback)
    assert capsys.readouterr().err.count(cause.message) == 1
    assert [forfeiter for forfeiter, _ in games] == [0, None, 0, None]
    assert (len(games[0][1]), load_games("all.jsonl")[0].winner) == (2, 1)


@pytest.mark.slow
def test_a_lost_process_costs_one_game_as_an_error_does(players):
    settings = {"games": 20, "seed": 40}  # which brings about each of the faults
    opponent = f"{players}:Gaussian"
    result, games = play([f"{players}:Faulty@fault=any", opponent], move_timeout=0.6, **settings)
    assert games == play([f"{players}:Faulty@fault=divide", opponent], workers=0, **settings)[1]
    assert result.matches[0].forfeits == [10, 0]
    for kind, message, place in CAUSES:
        (cause,) = (cause for cause in result.faults if message in cause.message)
        assert cause.kind == kind and place in cause.traceback
        assert "sequence_agents" not in cause.traceback


def test_the_other_teams_share_a_forfeited_point(players):
    bots = ["random", f"{players}:Faulty@fault=construct"]
    (match,) = evaluate(bots, load_rules("kids", players=3), games=6, workers=0).matches
    assert (match.wins, match.shared_wins, match.score, match.forfeits) == (6, 6, 0.5, [0, 6])


@pytest.mark.slow
def test_a_fault_in_a_batch_costs_only_the_games_that_cause_it(players):
    raised, died = (
        evaluate([f"{players}:{bot}", "random"], "kids", games=60, workers=workers).matches[0]
        for bot, workers in (("RaisesInBatch", 0), ("DiesInBatch", 1))
    )
    assert 0 < raised.forfeits[0] < 15
    assert (died.forfeits, died.deal_scores) == (raised.forfeits, raised.deal_scores)


@pytest.mark.slow
def test_loading_and_compiling_are_not_on_the_clock():
    Path("late.py").write_text(
        "import time, numba\n"
        "from numba.extending import overload\n"
        "time.sleep(0.8)\n"
        "def first(): ...\n"
        "@overload(first)\n"
        "def slow_to_compile():\n"
        "    time.sleep(0.8)\n"
        "    return lambda: 0\n"
        "pick = numba.njit(lambda: first())\n"
        "class Late:\n"
        "    def __init__(self, rules, seed): time.sleep(0.8)\n"
        "    def choose(self, view): return view.legal_moves()[pick()]\n"
    )
    assert not evaluate(["late.py:Late", "greedy"], "kids", games=2, move_timeout=0.6).faults


@pytest.mark.slow
def test_a_file_that_ends_its_process_on_import_is_refused():
    Path("fatal.py").write_text("import os; os._exit(5)")
    with pytest.raises(ValueError, match=r"fatal.py:Bot ended .* while loading \(exit status 5"):
        evaluate(["greedy", "fatal.py:Bot"], "kids", json="result.json")
    assert [path.name for path in Path().iterdir()] == ["fatal.py"]


@pytest.mark.slow
def test_a_bot_is_imported_once_and_may_print_read_and_leave_files_open():
    Path("chatty.py").write_text(
        "import sys\n"
        "log = open(__file__ + '.log', 'a')\n"
        "log.write('imported' + sys.stdin.read())\n"
        "class Chatty:\n"
        "    def __init__(self, rules, seed): print('hello')\n"
        "    def choose(self, view): return view.legal_moves()[0].action\n"
    )
    assert not evaluate(["chatty.py:Chatty", "random"], "kids", games=20).faults
    assert Path("chatty.py.log").read_text() == "imported"


@pytest.mark.slow
def test_a_built_in_bot_that_would_think_for_minutes_is_stopped():
    result = evaluate(["search@simulations=10000000", "random"], "kids", games=2, move_timeout=0.2)
    assert (result.faults[0].kind, result.matches[0].forfeits) == ("timeout", [2, 0])


def test_a_constructor_that_fails_on_loading_is_refused_with_its_line():
    Path("mine.py").write_text(
        "class Mine:\n"
        "    def __init__(self, rules, seed): raise SystemExit('no weights')\n"
        "    def choose_batch(self, observations, masks, seeds): ...\n"
    )
    with pytest.raises(InputError, match=r"SystemExit: no weights \(mine.py, line 2\)"):
        evaluate(["mine.py:Mine", "greedy"], "kids", workers=0)


def test_our_own_bugs_are_not_blamed_on_the_user(monkeypatch):
    def broken(*_):
        raise ValueError("ours")

    with pytest.raises(ValueError, match="ours") as caught:
        broken()
    passed_on = portable(caught.value)
    assert type(passed_on) is RuntimeError and "in broken" in str(passed_on)
    assert type(portable(RulesError("theirs"))) is InputError
    monkeypatch.setattr(GreedyBot, "__init__", broken)
    with pytest.raises(ValueError, match="ours") as caught:
        evaluate(["greedy", "random"], "kids")
    assert not isinstance(caught.value, InputError)
