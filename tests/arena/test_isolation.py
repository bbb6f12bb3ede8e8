"""Each user's bot in a process of its own."""

import hashlib
import sys
import weakref
from pathlib import Path

import psutil
import pytest

from sequence_agents.arena import evaluate
from sequence_env import load_rules
from sequence_env.record import load_games

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
LAZY = """
class Bot:
    def __init__(self, rules, seed): pass
    def choose(self, view):
        import helper
        assert helper.HOME in __file__
        return view.legal_moves()[0]
"""


def digest(bots, rules, **settings):
    assert not evaluate(bots, rules, records="all.jsonl", overwrite=True, **settings).faults
    actions = [[move.action for _, move in game.history] for game in load_games("all.jsonl")]
    return hashlib.sha256(repr(actions).encode()).hexdigest()[:12]


def test_a_bot_on_the_global_generators_plays_the_first_releases_games(players):
    rules = load_rules("kids", players=3, draw="manual")
    bots = [f"{players}:Gaussian", "greedy"]
    assert digest(bots, rules, games=45, seed=5, workers=0) == "b27578cdf278"


@pytest.mark.slow
def test_two_bots_have_global_generators_of_their_own_in_one_process_or_two(players):
    bots, rules = [f"{players}:Gaussian"] * 2, load_rules("kids", players=3)
    assert digest(bots, rules, games=9, workers=0) == digest(bots, rules, games=9, workers=1)


def test_a_plain_bot_gets_the_views_of_its_own_game():
    seen = set()

    class Watcher:
        def __init__(self, rules, seed):
            self.history = []

        def choose(self, view):
            assert view.history[: len(self.history)] == self.history
            self.history = view.history
            seen.add(view)
            return view.legal_moves()[-1]

    rules = load_rules("kids", claims="choose", line=3, sequences_to_win=6)
    digest([Watcher, Watcher], rules, games=12, workers=0)
    games = load_games("all.jsonl")
    assert seen == {then.view() for game in games for then in game.replay() if not then.is_over}
    assert any(move.kind == "lock" for view in seen for _, move in view.history)


def test_one_game_of_a_plain_bot_is_alive_at_a_time():
    alive, counts = weakref.WeakSet(), []

    class Hoarder:
        def __init__(self, rules, seed):
            alive.add(self)
            counts.append(len(alive))

        def choose(self, view):
            return view.legal_moves()[0]

    evaluate([Hoarder, "random"], "tiny", games=50, workers=0)
    assert counts == [1] * 50


@pytest.mark.slow
def test_a_bot_may_use_a_pool_of_spawned_processes():
    Path("home").mkdir()
    Path("home/pooled.py").write_text(
        "import multiprocessing\n"
        "def square(x): return x * x\n"
        "POOLS = []\n"
        "class Pooled:\n"
        "    def __init__(self, rules, seed):\n"
        "        if not POOLS:\n"
        "            multiprocessing.set_start_method('spawn')\n"
        "            POOLS.append(multiprocessing.Pool(1))\n"
        "    def choose(self, view): return view.legal_moves()[POOLS[0].apply(square, [0])]\n"
    )
    result = evaluate(["home/pooled.py:Pooled", "random"], "kids", games=4, move_timeout=60)
    assert not result.faults


@posix
@pytest.mark.slow
def test_more_bots_play_than_could_have_their_files_open_at_once(players, start):
    script = (
        "import resource, sys\n"
        "from sequence_agents.arena import evaluate\n"
        "resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))\n"
        "bots = {str(number): sys.argv[1] for number in range(12)}\n"
        "result = evaluate(bots, 'kids', games=2, league='L')\n"
        "assert len(result.matches) == 66 and not result.faults\n"
    )
    assert start("-c", script, f"{players}:Dice").wait() == 0


@pytest.mark.slow
def test_each_bot_imports_the_helper_beside_it(monkeypatch):
    for home in ("old", "new", "callers"):
        Path(home).mkdir()
        Path(home, "bot.py").write_text(LAZY)
        Path(home, "helper.py").write_text(f"HOME = {str(Path(home, 'bot.py'))!r}")
    monkeypatch.syspath_prepend("callers")
    assert not evaluate(["old/bot.py:Bot", "new/bot.py:Bot"], "kids", games=4).faults


@posix
@pytest.mark.slow
def test_a_fault_between_moves_is_charged_to_its_owner(players):
    bots = [f"{players}:Saboteur@fault={fault}" for fault in ("alarm", "handler", "thread")]
    rules = load_rules("kids", players=4)
    result = evaluate([*bots, f"{players}:Slow"], rules, games=24, mixed=True)
    said = {cause.entrant: cause.message for cause in result.faults}
    assert said.keys() == {0, 1, 2}
    assert "Alarm" in said[0] and "ZeroDivision" in said[1] and "status 3" in said[2]


@pytest.mark.slow
@pytest.mark.parametrize("victims", ["the tournament", "its worker too"])
def test_nothing_outlives_a_killed_tournament(
    victims, players, start, wait_until, has_ended, tmp_path, monkeypatch
):
    if victims == "its worker too" and sys.platform != "linux":
        pytest.skip("only Linux ends a bot that holds the interpreter's lock by itself")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    bots = [f"{players}:Parent", f"{players}:Dice"]
    run = start("-m", "sequence_agents.cli", "evaluate", *bots, "--variant", "kids")
    wait_until(Path("started").exists)
    family = psutil.Process(run.pid).children(recursive=True)
    assert len(family) >= 4
    if victims == "its worker too":
        family[0].suspend()
    run.kill()
    if victims == "its worker too":
        family[0].kill()
    wait_until(lambda: all(map(has_ended, family)))
    assert victims == "its worker too" or not list(tmp_path.glob("sequence-*"))


@pytest.mark.slow
def test_a_bot_is_stopped_and_tidied_away_where_there_is_no_fork(
    players, tmp_path, monkeypatch, has_ended
):
    """A contest starts its bots as Windows and macOS always do."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    Path("nosy.py").write_text(
        "import os, sys, time\n"
        "class Nosy:\n"
        "    def __init__(self, rules, seed):\n"
        "        print(os.getpid(), file=open('pids', 'a'), flush=True)\n"
        "    def choose(self, view):\n"
        "        frame = sys._getframe()\n"
        "        while frame := frame.f_back:\n"
        "            assert 'fixture' not in frame.f_locals\n"
        "        time.sleep(1000 * (len(open('pids').readlines()) == 1))\n"
        "        return view.legal_moves()[0]\n"
    )
    result = evaluate(["nosy.py:Nosy", "random"], "kids", games=4, move_timeout=0.6, contest=True)
    (cause,) = result.faults
    assert (cause.kind, cause.forfeits) == ("timeout", 1) and "in choose" in cause.traceback
    pids = set(map(int, Path("pids").read_text().split()))
    assert len(pids) == 2 and not any(map(psutil.pid_exists, pids))
    assert not list(tmp_path.glob("sequence-*"))
