import sys
from pathlib import Path

import pytest

from sequence_agents.arena import evaluate
from sequence_env import load_rules
from sequence_env.record import load_games

STOPPED = {
    "divide": ("error", "ZeroDivisionError", "in divide"),
    "leave": ("error", "SystemExit", "in leave"),
    "cheat": ("illegal", "pass", ""),
    "mumble": ("illegal", "NoneType", ""),
    "die": ("crash", "exit status 7", ""),
    "hang": ("timeout", "0.6 s", "in hang"),
    "spin": ("timeout", "0.6 s", ""),
}
if sys.platform != "win32":
    STOPPED["segfault"] = ("crash", "Segmentation fault", "in segfault")


@pytest.mark.parametrize("fault", STOPPED)
def test_a_fault_forfeits_its_game_and_no_other(fault, players, capsys):
    kind, message, place = STOPPED[fault]
    result = evaluate(
        [f"{players}:Faulty@fault={fault}", "greedy"],
        "kids",
        games=4,
        workers=0 if kind in ("error", "illegal") else 1,
        move_timeout=0.6 if kind == "timeout" else None,
        records="all.jsonl",
    )
    (cause,), (match,) = result.faults, result.matches
    assert (cause.kind, cause.forfeits, cause.first_game, match.forfeits) == (kind, 2, 0, [2, 0])
    assert message in cause.message and place in cause.traceback
    assert "referee" not in cause.traceback
    assert capsys.readouterr().err.count(cause.message) == 1
    games = load_games("all.jsonl")
    assert [game.forfeiter for game in games] == [0, None, 0, None]
    assert (games[0].turns, games[0].winner) == (2, 1)


def test_the_other_teams_share_a_forfeited_point(players):
    bots = ["random", f"{players}:Faulty@fault=construct"]
    (match,) = evaluate(bots, load_rules("kids", players=3), games=6, workers=0).matches
    assert (match.wins, match.shared_wins, match.score, match.forfeits) == (6, 6, 0.5, [0, 6])


def test_a_fault_in_a_batch_costs_only_the_games_that_cause_it(players):
    raised, died = (
        evaluate([f"{players}:{bot}", "random"], "kids", games=60, workers=workers).matches[0]
        for bot, workers in (("RaisesInBatch", 0), ("DiesInBatch", 1))
    )
    assert 0 < raised.forfeits[0] < 15
    assert (died.forfeits, died.deal_scores) == (raised.forfeits, raised.deal_scores)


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


def test_a_file_that_ends_its_process_on_import_is_refused():
    Path("fatal.py").write_text("import os; os._exit(5)")
    with pytest.raises(ValueError, match=r"fatal.py:Bot ended .* while loading \(exit status 5"):
        evaluate(["greedy", "fatal.py:Bot"], "kids", json="result.json")
    assert [path.name for path in Path().iterdir()] == ["fatal.py"]


def test_a_bot_is_imported_once_and_may_print_read_and_leave_files_open():
    Path("chatty.py").write_text(
        "import sys\n"
        "log = open(__file__ + '.log', 'a')\n"
        "log.write('imported' + sys.stdin.read())\n"
        "class Chatty:\n"
        "    def __init__(self, rules, seed): print('hello')\n"
        "    def choose(self, view): return view.legal_moves()[0].action\n"
    )
    assert not evaluate(["chatty.py:Chatty"] * 2, "kids", games=20).faults
    assert Path("chatty.py.log").read_text() == "imported"
