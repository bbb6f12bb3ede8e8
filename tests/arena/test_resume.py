import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from sequence_agents.arena import evaluate
from sequence_agents.arena.store.journal import Journal
from sequence_agents.cli import main


class Tiring:
    """Presses Ctrl-C in the game after its last."""

    games_left = 0

    def __init__(self, rules, seed):
        Tiring.games_left -= 1
        if Tiring.games_left == -1:
            raise KeyboardInterrupt

    def choose(self, view):
        return view.legal_moves()[-1]


def lines(path):
    return Path(path).read_text().splitlines() if Path(path).exists() else []


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize(("blow", "outputs"), [("SIGKILL", ["--json", "a.json"]), ("SIGINT", [])])
def test_a_stopped_run_resumes_to_the_unbroken_result(
    blow, outputs, players, start, wait_until, has_ended, repeatable, capsys
):
    bots = [f"{players}:Logged@log=log,gate=gate,after=25", "greedy"]
    command = ["evaluate", *bots, "--variant", "kids", "--games", "40", *outputs]
    Path("gate").touch()
    run = start("-m", "sequence_agents.cli", *command, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: len(lines("log")) > 25)
    (journal,) = Path().rglob("*.resume")

    def kept():  # from a copy, as the run holds a lock
        copy = Journal(Path(shutil.copy(journal, "copy")))
        games = copy.games
        copy.close(finished=True)
        return games

    wait_until(lambda: kept() == 25)
    if outputs:
        assert main([*command, "--resume"]) == 2
        assert "running tournament" in capsys.readouterr().err
    workers = psutil.Process(run.pid).children(recursive=True)
    run.send_signal(getattr(signal, blow))
    said = run.communicate()[1]
    assert len(workers) >= 2
    wait_until(lambda: all(map(has_ended, workers)))
    if blow == "SIGINT":
        assert run.returncode == 130 and "25 finished games" in said and "Traceback" not in said
    Path("gate").unlink()
    assert main([*command, "--resume"]) == 0
    assert len(lines("log")) == 41 and not journal.exists()
    unbroken = evaluate(bots, "kids", games=40, workers=0)
    assert capsys.readouterr().out.split("time per move")[0].split() == (
        str(unbroken).split("time per move")[0].split()
    )
    if outputs:
        assert repeatable(Path("a.json")) == repeatable(unbroken)


def interrupt(bots, **settings):
    Tiring.games_left = 21
    with pytest.raises(KeyboardInterrupt, match="finished games are kept"):
        evaluate(bots, **settings)


def test_resumed_exports_hold_every_game_once():
    settings = {"rules": "kids", "games": 30, "workers": 0}
    interrupt([Tiring, "random"], records="resumed.jsonl", **settings)
    evaluate([Tiring, "random"], records="resumed.jsonl", resume=True, **settings)
    assert Tiring.games_left > -31
    evaluate([Tiring, "random"], records="unbroken.jsonl", **settings)
    assert lines("resumed.jsonl") == lines("unbroken.jsonl")


def test_an_unfinished_run_is_neither_replaced_nor_mixed_with_another(players):
    shutil.copy(players, "mine.py")
    bots = [Tiring, "mine.py:Dice"]
    settings = {"rules": "kids", "games": 30, "workers": 0, "json": "result.json"}
    interrupt(bots, **settings)
    before = Path("result.json.resume").read_bytes()
    for changes, message in (
        ({"resume": False}, "--resume to finish it, or --overwrite"),
        ({"seed": 1}, "seed 0, not 1"),
        ({"games": 32}, "games 30, not 32"),
        ({"rules": "travel"}, "rules differ"),
        ({"records": "all.jsonl"}, "without records"),
    ):
        with pytest.raises(ValueError, match=message):
            evaluate(bots, **settings | {"resume": True} | changes)
    Path("mine.py").write_text(players.read_text() + "# edited")
    with pytest.raises(ValueError, match=r"mine\.py:Dice have changed"):
        evaluate(bots, resume=True, **settings)
    assert Path("result.json.resume").read_bytes() == before
    assert evaluate(bots, overwrite=True, **settings).matches[0].games == 30


def test_a_file_that_is_no_journal_is_left_alone():
    Path("result.json.resume").write_text("my notes, " * 100)
    with pytest.raises(ValueError, match="damaged"):
        evaluate(["greedy", "random"], "kids", json="result.json", resume=True)
    assert Path("result.json.resume").read_text() == "my notes, " * 100


def test_the_sample_journal_opens(samples):
    journal = Journal(Path(shutil.copy(samples / "v1.resume", "sample")))
    outcomes = [outcome for played in journal.read() for outcome in played.outcomes.tolist()]
    assert journal.settings["bots"] == ["greedy", "random"]
    assert journal.gaps(10) == [range(4, 10)]
    assert [winner for winner, *_ in outcomes] == [0, 1, 0, 1]
    journal.close(finished=False)
