"""The trainer: credit, repeatability, resuming, and what it refuses."""

import contextlib
import csv
import json
import re
import runpy
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.arena import evaluate
from sequence_agents.cli import main
from sequence_agents.network.weights import load_weights
from sequence_agents.training import Settings, run, seat_advantages, train
from sequence_agents.training.config_file import read_config
from sequence_agents.training.folder import RunFolder
from sequence_agents.training.selfplay import Company
from sequence_env.errors import InputError
from sequence_env.players import Player, as_player
from sequence_env.support import files

KIDS = se.load_rules("kids")
SMALL = {"steps": 3000, "games": 24, "batch_size": 128, "evaluations": 3, "evaluation_games": 20}
SMALL |= {"algorithm": "ppo"}
FLAGS = ["--variant", "kids", *(f"--{k.replace('_', '-')}={v}" for k, v in SMALL.items())]


def latest(folder):
    return (folder / "latest.safetensors").read_bytes()


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    train(KIDS, folder, **SMALL)
    return folder


def test_credit_follows_each_seat():
    # One game of three seats. Seat 0 moves twice running, and seat 1 wins.
    seats, values = [0, 0, 1, 2, 0, 1], [0.1, 0.2, 0.3, -0.1, -0.2, 0.8]
    advantages = seat_advantages([0] * 6, seats, values, [[-0.5, 1, -0.5]], 0.5)
    expected = [0.1 + 0.5 * -0.55, -0.4 + 0.5 * -0.3, 0.5 + 0.5 * 0.2, -0.4, -0.3, 0.2]
    assert advantages == pytest.approx(expected)


def test_credit_is_the_textbook_sum_however_games_are_interleaved():
    rng = np.random.default_rng(0)
    games, seats, values = rng.integers(9, size=99), rng.integers(4, size=99), rng.normal(size=99)
    rewards, decay, gamma = rng.normal(size=(10, 4)), 0.6, 0.9
    found = seat_advantages(games, seats, values, rewards, decay, gamma)
    for row, (game, seat) in enumerate(zip(games, seats, strict=True)):
        own = values[row:][(games[row:] == game) & (seats[row:] == seat)]
        errors = np.append(gamma * own[1:], rewards[game, seat]) - own
        assert found[row] == pytest.approx(errors @ (gamma * decay) ** np.r_[: len(own)], abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([0], [0], [[0.0]], [[1, -1]]), r"must each be \[n\]"),
        (([0], [0], [0.0], [1, -1]), r"rewards \[games, players\]"),
        (([0], [2], [0.0], [[1, -1]]), "seats must be from 0 to 1"),
        (([-1], [0], [0.0], [[1, -1]]), "games must be from 0 to 0"),
        (([0], [0], [0.0], [[1, -1]], 95), "from 0 to 1"),
    ],
)
def test_credit_refuses_what_it_would_misread(arguments, cause):
    with pytest.raises(InputError, match=cause):
        seat_advantages(*arguments)


@pytest.mark.slow
def test_the_bare_pytorch_example_learns(capsys, monkeypatch):
    example = Path(__file__).parents[2] / "examples" / "torch_self_play.py"
    rewards = []
    for updates in ("0", "40"):
        monkeypatch.setattr(sys, "argv", [example.name, "--updates", updates])
        runpy.run_path(str(example), run_name="__main__")
        rewards.append(float(capsys.readouterr().out.split()[-1]))
    assert rewards[1] > max(rewards[0], 0) + 0.1  # The standard error of each is 0.013.


class Witness(Player):
    """Plays the first legal move, and notes each game and seat that it was asked for."""

    def __init__(self):
        self.seats = {}

    def act(self, games, slots, seeds):
        for slot, seat in zip(slots.tolist(), games.batch.to_move[slots].tolist(), strict=True):
            self.seats.setdefault(slot, set()).add(seat)
        return games.observe(slots)[1].argmax(1)


def test_each_game_has_one_member_of_the_pool_and_the_partner_beside_the_learner():
    rules = se.load_rules("classic", players=6, teams=2)
    learner, rare, common, partner = (Witness() for _ in range(4))
    company = Company([rare, common], np.array([0.25, 0.75]), partner)
    company.play(learner, rules, 200, np.random.default_rng(0))
    assert rare.seats.keys() ^ common.seats.keys() == set(range(200)) and 30 < len(rare.seats) < 70
    for game, seats in (rare.seats | common.seats).items():
        assert seats in ({0, 2, 4}, {1, 3, 5}) and len(learner.seats[game]) == 1
        assert set(range(6)) - seats - partner.seats[game] == learner.seats[game]
    assert set().union(*learner.seats.values()) == set(range(6))


def test_in_self_play_with_a_partner_the_learner_has_one_seat_of_each_team():
    rules, partner = se.load_rules("kids", players=4, teams=2), Witness()
    Company(partner=partner).play(Witness(), rules, 20, np.random.default_rng(0))
    assert all(sorted(seat % 2 for seat in seats) == [0, 1] for seats in partner.seats.values())


def test_the_score_is_the_arenas_and_weighs_the_pool():
    rules = se.load_rules("kids", players=3)
    greedy, random = (as_player(name, rules) for name in ("greedy", "random"))
    company = Company([greedy, random], np.array([0.25, 0.75]))
    deals = company.score(greedy, rules, 9000, np.random.default_rng(0))
    against_random = evaluate(["greedy", "random"], rules, games=9000, workers=0).matches[0].score
    assert deals.total() == 3000
    mean = np.average(list(deals), weights=list(deals.values()))
    assert mean == pytest.approx(0.25 / 3 + 0.75 * against_random, abs=0.02)


@pytest.mark.slow
def test_self_play_learns(tmp_path):
    train(KIDS, tmp_path, algorithm="ppo", steps=60_000, evaluations=2, evaluation_games=200)
    assert evaluate([tmp_path, "random"], KIDS, games=1000, workers=0).matches[0].score > 0.85


def test_a_run_holds_its_logs_and_both_checkpoints(unbroken):
    summary = json.loads((unbroken / "run.json").read_text())
    with (unbroken / "progress.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 4 and summary["finished"]
    assert load_weights(unbroken).steps == int(rows[-1]["steps"]) >= 3000
    assert load_weights(unbroken / "best.safetensors").steps == summary["best"]["steps"]
    assert summary["best"]["score"] == pytest.approx(max(float(row["score"]) for row in rows))
    events = EventAccumulator(str(unbroken / "tensorboard")).Reload().Scalars("evaluation/score")
    assert [event.step for event in events] == [int(row["steps"]) for row in rows]
    assert Image.open(unbroken / "curve.png").width > 500
    assert len(RunFolder(unbroken).load().league) == 3


@pytest.mark.slow
def test_the_saved_settings_repeat_the_run_and_another_seed_does_not(unbroken, tmp_path):
    config = ["train", "--config", str(unbroken / "settings.toml")]
    assert main([*config, "--out", str(tmp_path / "same")]) == 0
    assert main([*config, "--out", str(tmp_path / "other"), "--seed", "1"]) == 0
    assert latest(tmp_path / "same") == latest(unbroken) != latest(tmp_path / "other")


def test_saved_settings_carry_rules_that_are_not_built_in(tmp_path):
    rules = se.load_rules("kids", players=3, draw="manual", hand_size=2)
    train(rules, tmp_path, **SMALL | {"steps": 1, "policy": "mlp"})
    assert read_config(tmp_path / "settings.toml")["variant"] == rules
    view = se.Game(rules, 0).view()
    assert make_bot(tmp_path, rules).choose(view) in view.legal_moves()


@pytest.mark.slow
def test_ctrl_c_saves_and_resuming_gives_the_unbroken_weights(unbroken, tmp_path, monkeypatch):
    def interrupt_midway(bar):
        if bar.runs[0].state.progress > 0.5:
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch:
        patch.setattr(run.ScoreBar, "show", interrupt_midway)
        assert main(["train", *FLAGS, "--out", str(tmp_path)]) == 130
    assert 0.5 < RunFolder(tmp_path).load().progress < 0.7
    assert main(["train", "--resume", "--out", str(tmp_path)]) == 0
    assert latest(tmp_path) == latest(unbroken)
    assert (tmp_path / "best.safetensors").read_bytes() == (
        unbroken / "best.safetensors"
    ).read_bytes()


DIE_WHILE_SAVING = """
import os, sys, time
from sequence_agents.cli import main
from sequence_agents.training import run

run._SECONDS_BETWEEN_SAVES = 0
writes, sync = [], os.fsync
def stall(file):
    writes.append(file)
    if os.fstat(file).st_size > 5_000_000 and len(writes) > 25:
        os.ftruncate(file, 1000)
        print("saving", flush=True)
        time.sleep(600)
os.fsync = stall
main(sys.argv[1:])
"""


@pytest.mark.slow
def test_a_kill_during_a_save_loses_only_that_save(unbroken, tmp_path):
    words = ["train", *FLAGS, "--out", str(tmp_path)]
    command = [sys.executable, "-c", DIE_WHILE_SAVING, *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "saving\n"
            assert main([*words, "--resume"]) == 2  # the folder is in use
        finally:
            process.kill()
    assert list(tmp_path.glob(".*.partial")) and RunFolder(tmp_path).load().league
    assert main([*words, "--resume"]) == 0
    assert latest(tmp_path) == latest(unbroken) and not list(tmp_path.glob(".*.partial"))


def test_a_finished_run_can_be_given_more_steps(unbroken, tmp_path):
    folder = shutil.copytree(unbroken, tmp_path / "run")
    train(None, folder, resume=True)
    assert latest(folder) == latest(unbroken)
    summary = train(None, folder, resume=True, steps=4000)
    assert summary["finished"] and summary["latest"]["steps"] == summary["steps"] >= 4000


FIRST_MOVE_BOT = """
class First:
    def __init__(self, rules, seed):
        pass

    def choose(self, view):
        assert len(view.history) >= view.turns
        return view.legal_moves()[0]

class Batched:
    made = 0

    def __init__(self, rules, seed):
        Batched.made += 1
        assert Batched.made == 1

    def choose_batch(self, observations, masks, seeds):
        return masks.argmax(1)

class Quits(First):
    def choose(self, view):
        raise SystemExit

class QuitsLater:
    def __init__(self, rules, seed):
        self.rows = 0

    def choose_batch(self, observations, masks, seeds):
        self.rows += len(masks)
        if self.rows > 1000:
            raise SystemExit(0)
        return masks.argmax(1)

class Cheats(QuitsLater):
    def choose_batch(self, observations, masks, seeds):
        return masks.argmin(1)
"""


@pytest.fixture
def first(tmp_path):
    (tmp_path / "first.py").write_text(FIRST_MOVE_BOT)
    return tmp_path / "first.py"


def test_a_pool_and_a_partner_of_all_kinds_of_bots(first, tmp_path):
    pool = ["greedy", f"{first}:Batched", f"{first}:First"]
    words = ["train", *FLAGS, "--players=4", "--teams=2", "--steps=100", f"--out={tmp_path}/run"]
    assert main([*words, *(f"--opponent={name}" for name in pool), "--partner=random"]) == 0
    summary = json.loads((tmp_path / "run" / "run.json").read_text())
    assert (summary["opponents"], summary["partner"]) == (pool, "random")
    assert read_config(tmp_path / "run" / "settings.toml")["opponent"] == pool


def test_a_pool_keeps_its_weights(tmp_path):
    pool = {"random": 3, "greedy": 1}
    summary = train(KIDS, tmp_path, opponent=pool, **SMALL | {"steps": 1})
    assert summary["scored_against"] == "random (75%), greedy (25%)"
    assert read_config(tmp_path / "settings.toml")["opponent"] == pool
    assert list(RunFolder(tmp_path).load().settings.opponent.items()) == list(pool.items())


@pytest.mark.parametrize(
    ("bot", "cause"), [("Quits", "failed: SystemExit"), ("Cheats", "whose mask forbids it")]
)
def test_an_opponent_that_fails_at_once_replaces_nothing(unbroken, first, capsys, bot, cause):
    before = snapshot(unbroken)
    assert (
        main(["train", *FLAGS, f"--opponent={first}:{bot}", f"--out={unbroken}", "--overwrite"])
        == 2
    )
    assert re.search(f"the opponent .*{bot} .*{cause}", capsys.readouterr().err)
    assert snapshot(unbroken) == before


def test_an_opponent_that_exits_later_stops_the_run_with_all_saved(first, tmp_path, capsys):
    assert main(["train", *FLAGS, f"--opponent={first}:QuitsLater", f"--out={tmp_path}/run"]) == 2
    assert re.search("QuitsLater failed: SystemExit.*--resume", capsys.readouterr().err)
    assert 0 < RunFolder(tmp_path / "run").load().steps < 3000


def test_steps_are_exceeded_by_a_game_or_two_and_that_is_said(tmp_path, capsys):
    assert main(["train", *FLAGS, "--steps=1001", "--games=256", f"--out={tmp_path}"]) == 0
    steps = RunFolder(tmp_path).load().steps
    assert 1001 < steps < 1400 and f"{steps:,} steps (1,001 asked for" in capsys.readouterr().out


def test_a_log_that_is_open_on_windows_does_not_stop_the_run(tmp_path, monkeypatch):
    replace = Path.replace

    def as_windows(path, target):
        if target.name == "progress.csv":
            raise PermissionError
        return replace(path, target)

    monkeypatch.setattr(files.Path, "replace", as_windows)
    with pytest.warns(UserWarning, match="progress.csv.*open in another program"):
        assert train(KIDS, tmp_path, **SMALL | {"steps": 1})["finished"]


@pytest.mark.slow
def test_a_best_response_exploits_a_users_bot(first, tmp_path):
    name = f"{first}:First"
    summary = train(
        KIDS, tmp_path / "run", opponent=name, **SMALL | {"evaluation_games": 200, "steps": 6000}
    )
    assert summary["opponents"] == summary["scored_against"] == name
    assert summary["latest"]["score"] > 0.7 and not RunFolder(tmp_path / "run").load().league


def test_training_can_start_from_other_weights(unbroken, tmp_path):
    rules = se.load_rules("kids", players=3)
    options = SMALL | {"steps": 1, "learning_rate": 1e-8, "start_from": str(unbroken)}
    train(rules, tmp_path, **options)
    before, after = (load_weights(run).tensors["trunk.weight"] for run in (unbroken, tmp_path))
    np.testing.assert_allclose(after, before, atol=1e-6)


@pytest.mark.slow
def test_several_seeds_are_each_the_single_run(unbroken, tmp_path):
    assert main(["train", *FLAGS, "--seeds", "2", "--workers", "1", "--out", str(tmp_path)]) == 0
    assert latest(tmp_path / "seed-0") == latest(unbroken) != latest(tmp_path / "seed-1")
    summary = json.loads((tmp_path / "seeds.json").read_text())
    assert summary["seeds"] == [0, 1] and summary["mean"] == pytest.approx(
        np.mean(summary["scores"])
    )
    assert Image.open(tmp_path / "curve.png").width > 500
    assert main(["train", *FLAGS, "--seeds", "2", "--out", str(tmp_path)]) == 2
    assert main(["train", "--resume", "--out", str(tmp_path)]) == 0
    assert json.loads((tmp_path / "seeds.json").read_text()) == summary


@pytest.mark.slow
def test_overwriting_leaves_nothing_of_another_kind_of_folder(unbroken, tmp_path):
    folder = shutil.copytree(unbroken, tmp_path / "run")
    other = shutil.copytree(unbroken, folder / "kept")
    words = ["train", *FLAGS, "--steps=1", "--workers=1", f"--out={folder}", "--overwrite"]

    def after(*flags):
        assert main([*words, *flags]) == 0
        assert main(["train", "--resume", f"--out={folder}"]) == 0
        return {path.name for path in folder.glob("[!.]*")} - {"kept", "curve.png"}

    assert after("--seeds=2") == {"seed-0", "seed-1", "seeds.json"}
    assert after("--sweep=epochs=2") == {"epochs=2", "sweep.json", "sweep.csv"}
    assert after() == {path.name for path in unbroken.glob("[!.]*")} - {"curve.png"}
    assert latest(other) == latest(unbroken)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "already holds a run"),
        ("--seeds 2", "already holds a run"),
        ("--resume --seed 4", "has seed = 0, not 4"),
        ("--resume --variant kids --players 3", "players 2, not 3"),
        ("--resume --overwrite", "not both"),
        ("--overwrite --opponent gredy", "did you mean 'greedy'"),
        ("--overwrite --learnig-rate 1", "did you mean '--learning-rate'"),
        ("--overwrite --steps 5 --minutes 1", "steps or minutes, not both"),
        ("--overwrite --steps 0", "steps must be at least 1"),
        ("--overwrite --minutes nan", "minutes must be a number"),
        ("--overwrite --games 2.5", "games must be a whole number"),
        ("--overwrite --policy windw", "did you mean 'window'"),
        ("--overwrite --algorithm ppo --device gpu", "cannot train on device 'gpu'"),
        ("--overwrite --start-from nowhere", "no file or folder 'nowhere'"),
        ("--overwrite --seeds 0", "--seeds must be 1 or more"),
        ("--overwrite --variant kids --opponent RUN", "whose weights --overwrite would delete"),
        ("--overwrite --seeds 2 --opponent ppo@weights=RUN", "--overwrite would delete"),
        (
            "--overwrite --variant kids --start-from RUN --policy window@width=32 --algorithm ppo",
            "do not fit",
        ),
        ("--overwrite --policy window@widht=32", "did you mean 'width'"),
        ("--overwrite --policy mlp@width=0", "width must be"),
        ("--overwrite --policy mlp --algorithm paired", "the algorithm paired"),
        ("--overwrite --algorithm sb3 --league-size 3", "has no setting league_size"),
        ("--overwrite --teacher-share 0.5", "needs a teacher"),
        ("--overwrite --teacher expret", "did you mean 'expert'"),
        ("--overwrite --evaluation-games 1e9", "at most 1000000"),
        ("--overwrite --sweep rules.hand_siz=2,3", "did you mean 'hand_size'"),
        ("--overwrite --sweep hand_size=2,3", "did you mean 'rules.hand_size'"),
        ("--overwrite --sweep rules.hand_size=2,0", "hand_size"),
        ("--overwrite --partner greedy", "has no team-mates"),
        ("--overwrite --sweep learning_rat=0.1,0.2", "did you mean 'learning_rate'"),
        ("--overwrite --sweep learning_rate", "takes NAME=A,B"),
        ("--overwrite --sweep learning_rate=0.1,7", "at most 1"),
        ("--overwrite --sweep learning_rate=0.1,1e-1", "different values"),
        ("--overwrite --sweep seed=1,2", "give --seeds"),
        ("--overwrite --sweep games=1,2 --games 3", "both given and swept"),
        ("--overwrite --sweep games=1,2 --seeds 999", "makes 1,998 runs"),
        ("--resume --seeds 2", "holds a single run"),
        ("--resume --policy mlp", "has policy = 'window'"),
    ],
)
def test_bad_input_is_refused_and_the_run_is_untouched(unbroken, capsys, monkeypatch, flags, cause):
    monkeypatch.setattr("sequence_agents.training.settings.DEFAULT_MINUTES", 1e-6)
    before, words = (
        snapshot(unbroken),
        [w.replace("RUN", str(unbroken)) for w in shlex.split(flags)],
    )
    assert main(["train", "--out", str(unbroken), *words]) == 2
    assert cause in capsys.readouterr().err and snapshot(unbroken) == before


@pytest.mark.slow
def test_the_value_that_sees_all_hands_has_a_flag(tmp_path, capsys):
    words = ["train", "--all-hands", "--variant=kids", f"--out={tmp_path / 'value.safetensors'}"]
    assert main([*words, "--epochs=2"]) == 2
    assert "cannot go with --epochs" in capsys.readouterr().err
    assert main([*words, "--steps=1e2", "--opponent=greedy", "--opponent=random"]) == 0
    assert "--luck-value" in capsys.readouterr().out and (tmp_path / "value.safetensors").exists()
    assert main(words) == 2


def test_the_algorithm_follows_from_who_plays_and_from_nothing_else():
    assert Settings(policy="window@width=32", learning_rate=0.1).algorithm == "paired"
    for name, value in {
        "opponent": "ppo",
        "partner": "ppo",
        "teacher": "ppo",
        "policy": "mlp",
    }.items():
        settings = Settings(**{name: value})
        assert settings.algorithm == "ppo" and Settings(**settings.as_dict()) == settings
    for name, value in {"epochs": 1, "device": "cuda", "gamma": 0.9, "shaping": 1}.items():
        with pytest.raises(InputError, match="add --algorithm ppo"):
            Settings(**{name: value})


def test_the_decay_of_credit_rises_unless_it_is_given():
    usual, given = Settings(policy="a.py:B"), Settings(policy="a.py:B", gae_lambda=0.5)
    assert [usual.gae_lambda_at(p) for p in (0, 0.5, 1)] == pytest.approx([0.4, 0.65, 0.9])
    assert given.gae_lambda_at(1) == 0.5


def test_help_explains_every_setting(capsys):
    with contextlib.suppress(SystemExit):
        main(["train", "--help"])
    text = " ".join(capsys.readouterr().out.split())
    assert "--evaluation-games N Games for each score. (default: 1000)" in text
    assert "--teacher TEACHER A bot to imitate: its values of moves if it has them, and oth" in text


def test_a_sweep_of_no_steps_scores_one_network_under_several_rules(unbroken, tmp_path):
    options = {"start_from": unbroken, "steps": 0, "evaluation_games": 20, "algorithm": "ppo"}
    with pytest.warns(UserWarning, match="hand_size 3, not 2"):
        summary = train(None, tmp_path, sweep={"rules.hand_size": [3, 2]}, workers=1, **options)
    rows = sorted(summary["combinations"], key=lambda row: row["folder"])
    assert "hand_size 3, not 2" in rows[0]["other_rules"] and rows[1]["other_rules"] is None
    before, after = (load_weights(run).tensors for run in (unbroken, tmp_path / rows[0]["folder"]))
    assert summary["finished"] and all(np.array_equal(before[n], after[n]) for n in before)


@pytest.mark.parametrize("is_a_run", [False, True])
def test_overwriting_never_deletes_the_settings_that_it_is_given(unbroken, tmp_path, is_a_run):
    folder = shutil.copytree(unbroken, tmp_path / "exp") if is_a_run else tmp_path
    (folder / "settings.toml").write_text('variant = "kids"  # mine\nsteps = 1\n')
    before = snapshot(folder)
    with pytest.raises(InputError, match="would delete the settings"):
        train(None, folder, config=folder / "settings.toml", overwrite=True)
    assert snapshot(folder) == before


@pytest.mark.parametrize("name", ["settings.toml", "curve.png", "sweep.json", "tensorboard/log"])
def test_overwriting_replaces_only_what_training_wrote(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=name.partition("/")[0]):
        train(KIDS, tmp_path, overwrite=True, **SMALL)
    assert (tmp_path / name).read_text() == "mine"


def test_a_callback_gets_each_row_once_and_can_end_the_run(unbroken, tmp_path):
    rows = []
    summary = train(KIDS, tmp_path, callback=lambda r: rows.append(r) or len(rows) < 2, **SMALL)
    assert not summary["finished"] and summary["steps"] == rows[1]["steps"] < 2000

    def stamps():
        log = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
        return [(event.step, event.wall_time) for event in log.Scalars("evaluation/score")]

    before = stamps()
    assert train(None, tmp_path, resume=True, callback=rows.append)["finished"]
    assert rows == RunFolder(tmp_path).load().history and latest(tmp_path) == latest(unbroken)
    assert stamps()[:2] == before and [step for step, _ in stamps()] == [r["steps"] for r in rows]


@pytest.mark.slow
def test_a_sweep_over_rules_trains_and_scores_each_run_under_its_own(tmp_path, capsys):
    sweep = ["--sweep=rules.hand_size=2,4", '--sweep=rules.heart=["c3","d3"],none']
    assert main(["train", *FLAGS, "--steps=1", "--workers=1", *sweep, f"--out={tmp_path}"]) == 0
    rate = shlex.split(capsys.readouterr().out.partition("To rate the best: sequence ")[2])
    assert main([*rate, "--games=2", "--workers=1"]) == 0
    assert "other rules" not in capsys.readouterr().err
    summary = train(KIDS, tmp_path, resume=True, seeds=2, workers=1)
    found = set()
    for row in summary["combinations"]:
        first, second = (load_weights(tmp_path / row["folder"] / f"seed-{n}") for n in (0, 1))
        assert first.rules == second.rules
        assert first.rules.hand_size == row["settings"]["rules.hand_size"]
        found.add((first.rules.hand_size, first.rules.heart))
    assert found == {(size, heart) for size in (2, 4) for heart in ((), ("c3", "d3"))}


def test_overwriting_spares_the_users_own_files(unbroken, tmp_path):
    folder = shutil.copytree(unbroken, tmp_path / "run")
    (folder / "notes.txt").write_text("mine")
    assert train(KIDS, folder, overwrite=True, **SMALL | {"steps": 1})["steps"] < 1000
    assert (folder / "notes.txt").read_text() == "mine"


def test_there_must_be_a_whole_run_to_resume(unbroken, tmp_path):
    with pytest.raises(ValueError, match="no run to resume"):
        train(None, tmp_path, resume=True)
    (tmp_path / "resume.safetensors").write_bytes(snapshot(unbroken)[unbroken / "run.json"])
    with pytest.raises(ValueError, match=r"resume\.safetensors is damaged"):
        train(None, tmp_path, resume=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed = 1\nlearning_rat = 0.1", "line 2: there is no setting.*'learning_rate'"),
        ('steps = "many"', "line 1: steps must be a whole number"),
        ("gae_lambda = 2", "at most 1"),
        ("format = 2", "reads format 1"),
        ("players = true", "players must be a whole number"),
        ('variant = ""', "variant must be a name or a path"),
        ('out = "runs\\travel"', "line 1: out has the control character"),
        ('start_from = "runs\\new"', "write paths with /"),
        ("variant = kids", "not valid TOML"),
    ],
)
def test_a_faulty_settings_file_is_refused_with_its_place(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_config(tmp_path / "bad.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_settings_file_reads_as_people_save_it(tmp_path, encoding):
    text = 'Learning-Rate = 1e-3\r\n\r\nsteps = 2e6\r\n[rules]\r\ndraw = "manual"\r\n'
    (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
    expected = {"learning_rate": 0.001, "steps": 2_000_000, "rules": {"draw": "manual"}}
    assert read_config(tmp_path / "mine.toml") == expected


@pytest.mark.slow
def test_a_run_of_format_1_opens_and_goes_on(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "data" / "training-format-1.tar.xz", tmp_path)
    folder = tmp_path / "seed-0"
    state = RunFolder(folder).load()
    assert state.is_finished and state.league and state.optimizer
    assert (
        Settings(
            **{
                k: v
                for k, v in read_config(folder / "settings.toml").items()
                if hasattr(Settings, k)
            }
        )
        == state.settings
    )
    view = se.Game(state.rules, seed=0).view()
    assert make_bot(folder, state.rules).choose(view) in view.legal_moves()
    assert train(None, folder, resume=True, steps=state.steps + 1)["steps"] > state.steps
    assert train(None, tmp_path, resume=True, seeds=2, workers=1)["seeds"] == [0, 1]
    assert RunFolder(tmp_path / "seed-1").load().settings.algorithm == "ppo"
