"""A bot is known by what it is seen to use and to do."""

import random
import shutil
from pathlib import Path

import pytest

from sequence_agents.arena import evaluate
from sequence_agents.bots.loading.shipped import FOLDER
from sequence_env.errors import InputError

BOT = """
import atexit, json, os, random, sqlite3, subprocess, sys, tempfile
from pathlib import Path
from safetensors import safe_open
from safetensors.numpy import load_file
from sequence_agents import make_bot
HERE = Path(__file__).parent
COUNT, MEMORY = [0], {{}}

class Bot:
    def __init__(self, rules, seed, out="moves.txt"):
        self.out = out
        {start}
    def choose(self, view):
        moves = view.legal_moves()
        {move}
        return moves[0]
"""
MINE = "home/bot.py:Bot"
GAMBLE = "return random.SystemRandom().choice(moves)"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def write_bot(start="", move=""):
    write({"home/bot.py": BOT.format(start=start, move=move)})


def versions(bot=MINE, workers=0):
    """How many of it the league knows, after it has been named once more."""
    result = evaluate([bot, "greedy"], "kids", games=8, league="L", workers=workers)
    assert not result.faults
    return len(result.settings["bots"]) - 1


@pytest.mark.parametrize(
    ("start", "move", "file"),
    [
        ("open(json.load(open(HERE / 'config.json'))['weights']).read()", "", "far/w.txt"),
        ("", "view.turns > 5 and Path('far', 'w' + '.txt').read_text()", "far/w.txt"),
        ("sys.path.append('far'); sys.modules.pop('taste', 0); import taste", "", "far/taste.py"),
        ("[path.read_text() for path in Path('far').glob('*.txt')]", "", "far/new.txt"),
    ],
)
def test_any_file_that_it_opens_tells_even_a_bot_that_never_repeats(start, move, file, monkeypatch):
    monkeypatch.syspath_prepend("none")  # so that the path is put back
    write({"home/config.json": '{"weights": "far/w.txt"}', "far/w.txt": "1", "far/taste.py": "1"})
    write_bot(start, f"{move or 'pass'}; {GAMBLE}")
    assert versions() == versions() == 1
    write({file: "22"})
    assert versions() == versions() == 2


@pytest.mark.parametrize(
    "start", ["make_bot('ppo@weights=' + W, rules)", "load_file(W)", "safe_open(W, 'np').keys()"]
)
def test_weights_that_a_library_opens_count(start):
    shutil.copy(FOLDER / "kids.safetensors", "w.safetensors")
    write_bot(f"W = 'w.safetensors'; {start}", GAMBLE)
    assert versions() == versions() == 1
    shutil.copy(FOLDER / "expert" / "kids.safetensors", "w.safetensors")
    assert versions() == 2


def test_a_change_that_no_file_shows_is_found_in_its_moves(monkeypatch):
    write_bot(move="return moves[int(os.environ['PLACE'])]")
    counts = []
    for place in ("0", "0", "-1", "0"):
        monkeypatch.setenv("PLACE", place)
        counts.append(versions())
    assert counts == [1, 1, 2, 2]
    assert evaluate(league="L").settings["bots"] == [MINE, "greedy", f"{MINE}#2"]


@pytest.mark.parametrize(
    "move",
    [
        GAMBLE,
        "COUNT[0] += 1; return moves[COUNT[0] % len(moves)]",
        "if random.SystemRandom().random() < 0.1: return moves[-1]",
        "return random.choice(moves)",
        "return MEMORY.setdefault(view, random.SystemRandom().choice(moves))",
        "view.turns < 2 and (os.system('echo $$ > answer'), open('answer').read())",
        "print(moves, file=open(self.out, 'a'))",
        "Path(f'{random.SystemRandom().random()}.log').write_text('1')",
        "(cache := HERE / 'c.txt').write_text(cache.read_text() + '1')",
        "with sqlite3.connect('d.db') as d: d.executescript('PRAGMA synchronous = OFF; "
        "CREATE TABLE IF NOT EXISTS t (a); INSERT INTO t VALUES (1)')",
    ],
)
def test_an_unchanged_bot_stays_one_entrant(move):
    write({"home/c.txt": "1", "log.txt": "earlier"})
    write_bot(move=move)
    bot = f"{MINE}@out=log.txt"
    assert [versions(bot) for _ in range(3)] == [1, 1, 1]


def test_a_bot_that_repeated_and_now_plays_at_random_is_another(monkeypatch):
    write_bot(move=f"if 'WILD' in os.environ: {GAMBLE}")
    assert versions() == 1
    monkeypatch.setenv("WILD", "1")
    assert versions() == versions() == 2


def test_a_mishap_in_the_check_changes_nothing():
    write_bot(move="Path('fail').exists() and (Path('fail').unlink(), 1 / 0)")
    assert versions() == 1
    Path("fail").touch()
    assert versions() == 1 and '"repeats": false' not in Path("L/league.json").read_text()


@pytest.mark.parametrize("move", ["pass", GAMBLE])
def test_a_bot_that_has_lost_its_key_sits_out_and_forfeits_nothing(move, monkeypatch, capsys):
    write_bot(move=f"os.environ['KEY']; {move}")
    monkeypatch.setenv("KEY", "set")
    assert versions() == 1
    monkeypatch.delenv("KEY")
    with pytest.raises(InputError, match=r"now fails .* KeyError"):
        versions()
    assert not evaluate(["random"], league="L", workers=0).faults
    assert "cannot play" in capsys.readouterr().err


def test_a_setting_with_a_slash_counts_whole():
    write_bot(move=GAMBLE)
    for owner, entrants in (("alice", 2), ("alice", 2), ("bob", 3)):
        bots = {"model": f"{MINE}@out={owner}/llama", "greedy": "greedy"}
        assert len(evaluate(bots, "kids", games=2, league="L", workers=0).timing) == entrants


@pytest.mark.slow
def test_a_file_that_is_written_at_exit_is_an_output():
    write({"n": "1"})
    write_bot("atexit.register(Path('n').write_text, Path('n').read_text() + '1')")
    assert versions(workers=1) == versions(workers=1) == 1


def test_an_object_is_known_by_its_values_however_little_they_change_its_play():
    class Weighted:
        def __init__(self, weight):
            self.weight = weight

        def choose(self, view):
            return view.legal_moves()[int(self.weight)]

    assert [versions(Weighted(weight)) for weight in (0.1, 0.1, 0.2)] == [1, 1, 2]


def test_a_bot_that_always_failed_and_now_plays_is_another(monkeypatch):
    write_bot(move="os.environ['KEY']")
    assert evaluate([MINE, "greedy"], "kids", games=8, league="L", workers=0).faults
    assert len(evaluate([MINE], league="L", workers=0).matches) == 1
    monkeypatch.setenv("KEY", "set")
    assert len(evaluate([MINE], league="L", workers=0).settings["bots"]) == 3


@pytest.mark.slow
def test_a_bots_own_process_is_observed_and_its_project_may_move(monkeypatch):
    write({"one/far/taste.py": "1", "one/home/unused.txt": "1"})
    monkeypatch.chdir("one")
    write_bot("sys.path.append('far'); import taste", GAMBLE)
    assert versions(workers=1) == 1
    files = evaluate(league="L").settings["files"]
    assert [name for name, _ in files[0]] == ["bot.py", "taste.py"]
    monkeypatch.chdir("..")
    monkeypatch.chdir(Path("one").rename("two"))
    write({"home/unused.txt": "2"})
    assert versions(workers=1) == 1
    write({"far/taste.py": "22"})
    assert versions(workers=1) == 2


def test_a_finished_result_is_not_printed_for_a_bot_that_has_changed(monkeypatch, capsys):
    write_bot(move="return moves[int(os.environ['PLACE'])]")
    settings = {"games": 8, "workers": 0, "json": "r.json", "resume": True}
    monkeypatch.setenv("PLACE", "0")
    first, second = (evaluate([MINE, "greedy"], "kids", **settings) for _ in range(2))
    assert first == second and "has finished" in capsys.readouterr().err
    monkeypatch.setenv("PLACE", "-1")
    with pytest.raises(InputError, match=f"another result: .* of {MINE}.* have changed"):
        evaluate([MINE, "greedy"], "kids", **settings)


def test_an_object_that_never_repeats_is_known_by_its_code_and_values():
    calls, dice = [], random.Random()

    class Model:
        prompt = "Win."

        def __init__(self, rules, seed): ...
        def choose(self, view):
            calls.append(self.prompt)
            return dice.choice(view.legal_moves())

    assert [versions(Model) for _ in range(3)] == [1, 1, 1]
    Model.prompt = "Please win."
    assert versions(Model) == versions(Model) == 2
    Model.choose = lambda self, view: dice.choice(view.legal_moves()[:2])
    assert versions(Model) == 3


def test_a_released_leagues_bot_goes_on_unless_it_plays_otherwise(samples, monkeypatch):
    """One bot's weights are named in a file of settings, which that release did not see."""
    shutil.copytree(samples / "project-1", "project")
    monkeypatch.chdir("project")
    shutil.copytree("L", "untouched")
    names = evaluate(league="L").settings["bots"]
    raised = evaluate(names, games=12, league="L", workers=0)
    assert raised.settings["bots"] == names and {match.games for match in raised.matches} == {12}
    Path("data/place.txt").write_text("-1")
    for league in ("L", "untouched"):
        changed = evaluate(names, games=8, league=league, workers=0).settings["bots"]
        assert [name for name in changed if "#" in name] == ["mine.py:Configured#1"]
