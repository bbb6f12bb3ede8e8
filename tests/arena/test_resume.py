import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from sequence_agents.arena import evaluate, load_result, tournament
from sequence_agents.arena.journal import Journal
from sequence_agents.arena.progress import Progress
from sequence_agents.bots.heuristic import HeuristicBot
from sequence_agents.cli import main
from sequence_env.opponents import RandomBot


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


@pytest.mark.slow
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

    def kept():  # from a copy, as the run holds a lock; it may be caught in mid-write
        with suppress(OSError, ValueError), closing(Journal(Path(shutil.copy(journal, "c")))) as c:
            return c.games

    wait_until(kept)
    if outputs:
        assert main([*command, "--resume"]) == 2
        assert "running tournament" in capsys.readouterr().err
    workers = psutil.Process(run.pid).children(recursive=True)
    run.send_signal(getattr(signal, blow))
    said = run.communicate()[1]
    assert len(workers) >= 2
    wait_until(lambda: all(map(has_ended, workers)))
    if blow == "SIGINT":
        assert (
            run.returncode == 130 and "finished games are kept" in said and "Traceback" not in said
        )
    Path("gate").unlink()
    with closing(Journal(journal)) as left:
        before, finished = len(lines("log")), left.games
    assert main([*command, "--resume"]) == 0
    checked = 4
    assert len(lines("log")) - before - checked == 40 - finished < 40 and not journal.exists()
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


@pytest.mark.parametrize(
    "damage",
    ["notes = '[1]'", "notes = CAST(x'ff' AS TEXT)", "outcomes = x'00'", "actions = x'0000'"],
)
def test_a_damaged_piece_is_refused(damage, samples):
    shutil.copy(samples / "v3.resume", "kept")
    with closing(sqlite3.connect("kept")) as journal, journal:
        journal.execute(f"UPDATE pieces SET {damage}")
    with pytest.raises(ValueError, match="journal kept is damaged"):
        evaluate(
            ["greedy", "random"], "kids", games=4, seed=1, journal="kept", resume=True, records="r"
        )


def test_a_file_that_is_no_journal_is_left_alone():
    Path("result.json.resume").write_text("my notes, " * 100)
    with pytest.raises(ValueError, match="other than an earlier journal"):
        evaluate(["greedy", "random"], "kids", json="result.json", resume=True)
    assert Path("result.json.resume").read_text() == "my notes, " * 100


@pytest.mark.parametrize("sample", ["v1.resume", "v2.resume", "v3.resume"])
def test_a_sample_journal_gives_its_games_without_their_being_played(sample, samples, monkeypatch):
    shutil.copy(samples / sample, "r.json.resume")
    monkeypatch.setattr(tournament, "play_missing", lambda *_: pytest.fail("games were played"))
    outputs = {"json": "r.json", "arrays": "r.npz"}
    result = evaluate(["greedy", "random"], "kids", games=4, seed=1, resume=True, **outputs)
    assert result.matches[0].deal_scores == load_result(samples / "v1.json").matches[0].deal_scores
    with np.load(samples / "v1.npz") as then, np.load("r.npz") as now:
        np.testing.assert_array_equal(now["actions"], then["actions"])


def test_a_first_release_journal_of_three_bots_is_finished_or_found_out(samples, monkeypatch):
    bots, settings = ["greedy", "random", "heuristic"], {"games": 20, "seed": 2, "workers": 0}
    shutil.copy(samples / "v1-three-bots.resume", "old")
    with monkeypatch.context() as patch:
        patch.setattr(
            HeuristicBot, "_choose_many", lambda s, *a: RandomBot(s.rules).choose_many(*a)
        )
        with pytest.raises(ValueError, match="heuristic have changed"):
            evaluate(bots, "kids", journal="old", resume=True, **settings)
    resumed = evaluate(bots, "kids", journal="old", resume=True, **settings)
    unbroken = evaluate(bots, "kids", **settings)
    assert resumed.matches == unbroken.matches
    assert [timing.moves for timing in resumed.timing] == [t.moves for t in unbroken.timing]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("random greedy --json r.json", "another result: it was started with bots"),
        ("greedy random --json r.json --seed 1", "seed 0, not 1"),
        ("greedy random --json r.json --contest", "without --contest"),
        ("random greedy --csv r.csv", "r.csv exists"),
        ("random greedy --json r.csv", "other than an earlier result"),
        ("random greedy --json new.json --csv r.csv", "r.csv exists"),
        ("random greedy --save-game 0 r.json", "other than an earlier record"),
    ],
)
def test_with_nothing_to_resume_no_other_result_is_replaced(words, message, capsys):
    evaluate(["greedy", "random"], "kids", games=10, json="r.json", csv="r.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(["evaluate", *words.split(), "--variant", "kids", "--games", "10", "--resume"]) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_resuming_a_finished_tournament_gives_its_result(monkeypatch):
    settings = {"rules": "kids", "games": 10, "contest": True, "json": "r.json", "resume": True}
    first = evaluate(["greedy", "random"], **settings)
    assert evaluate(["greedy", "random"], csv="r.csv", **settings).matches == first.matches
    monkeypatch.setattr(tournament, "play_missing", lambda *_: pytest.fail("games were played"))
    assert evaluate(["greedy", "random"], csv="r.csv", **settings).matches == first.matches


def test_a_command_with_no_output_keeps_its_games_until_told_otherwise(
    in_process, monkeypatch, capsys
):
    Path("mine.py").write_text(
        "from pathlib import Path\n"
        "class Mine:\n"
        "    def __init__(self, rules, seed):\n"
        "        self.place = int((Path(__file__).parent / 'place.txt').read_text())\n"
        "    def choose(self, view): return view.legal_moves()[self.place]\n"
    )
    Path("place.txt").write_text("0")
    command = ["evaluate", "mine.py:Mine", "greedy", "--variant", "kids", "--games", "40"]
    with monkeypatch.context() as patch:
        patch.setattr(Progress, "advance", lambda *_: signal.default_int_handler(2, None))
        assert main(command) == 130
    (journal,) = Path().rglob("*.resume")
    before = journal.read_bytes()
    assert main(command) == 2
    assert "--resume to finish it" in capsys.readouterr().err
    Path("place.txt").write_text("-1")
    assert main([*command, "--resume"]) == 2
    assert "data of mine.py:Mine have changed" in capsys.readouterr().err
    assert main(command) == 0
    assert journal.read_bytes() == before
    Path("place.txt").write_text("0")
    assert main([*command, "--resume"]) == 0
    assert "Resuming after 1 games" in capsys.readouterr().err and not journal.exists()


@pytest.mark.parametrize("options", [{"precision": 12}, {"games": 30, "contest": True}])
def test_a_precision_and_a_contest_resume_to_the_unbroken_result(options):
    settings = {"rules": "kids", "workers": 0, **options}
    interrupt([Tiring, "random"], journal="kept", **settings)
    with closing(Journal(Path("kept"))) as journal:
        seed = journal.settings["seed"]
    resumed = evaluate([Tiring, "random"], journal="kept", resume=True, **settings)
    assert resumed.matches == evaluate([Tiring, "random"], seed=seed, **settings).matches


def test_files_that_another_program_holds_open_cost_no_result(monkeypatch, capsys):
    """Windows neither replaces nor deletes them."""

    def refusing(act, name):
        def attempt(*paths, **options):
            if name in (Path(path).name for path in paths):
                raise PermissionError(13, "in use")
            return act(*paths, **options)

        return attempt

    Path("r.csv").write_text(old := evaluate(["greedy", "random"], "kids", games=2).to_csv())
    monkeypatch.setattr(Path, "replace", refusing(Path.replace, "r.csv"))
    monkeypatch.setattr(Path, "unlink", refusing(Path.unlink, "r.csv.resume"))
    for _ in range(2):
        result = evaluate(["greedy", "random"], "kids", games=10, csv="r.csv", html="r.html")
    (spare,) = Path().glob("r.new*.csv")
    assert spare.name in capsys.readouterr().err and spare.read_text() == result.to_csv()
    assert Path("r.csv").read_text() == old and Path("r.html").exists()
