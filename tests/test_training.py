"""The trainer: credit, repeatability, resuming, and what it refuses."""

import csv
import json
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
from sequence_agents.network.weights import Weights, load_weights
from sequence_agents.training import Settings, run, train
from sequence_agents.training.config_file import read_config
from sequence_agents.training.folder import RunFolder
from sequence_agents.training.learner import Learner
from sequence_agents.training.opponents import NetworkOpponent
from sequence_agents.training.seeds import saved_seeds
from sequence_agents.training.selfplay import play_games, seat_advantages

KIDS = se.load_rules("kids")
SMALL = {"steps": 6000, "games": 24, "batch_size": 128, "evaluations": 3, "evaluation_games": 20}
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
    places = [(np.array([0]), np.array([seat])) for seat in (0, 0, 1, 2, 0, 1)]
    values = [np.float32([value]) for value in (0.1, 0.2, 0.3, -0.1, -0.2, 0.8)]
    advantages = seat_advantages(places, values, np.float32([[-0.5, 1, -0.5]]), 0.5)
    expected = [0.1 + 0.5 * -0.55, -0.4 + 0.5 * -0.3, 0.5 + 0.5 * 0.2, -0.4, -0.3, 0.2]
    assert np.concatenate(advantages) == pytest.approx(expected)


@pytest.mark.parametrize(
    "rules",
    [
        se.load_rules("classic", players=4),
        se.load_rules("classic", players=6, teams=3),
        se.load_rules("kids", players=4, draw="manual"),
    ],
    ids=repr,
)
def test_every_return_is_the_movers_own_reward(rules):
    network = Weights("window", rules, Learner(rules, Settings()).weights()).network()
    batch = se.Batch(rules, 1, seed=5, autoreset=False)
    game, learns = batch.game(0), np.ones((1, rules.players), bool)
    rng = np.random.default_rng(0)
    experience = play_games(batch, network, learns, NetworkOpponent(network), 1.0, rng)
    for action in experience.actions:
        game.play(action)
    assert game.winner is not None
    expected = [game.rewards[seat] for seat, _ in game.history]
    assert experience.values + experience.advantages == pytest.approx(expected, abs=1e-5)


def test_self_play_learns(tmp_path):
    train(KIDS, tmp_path, steps=60_000, evaluations=2, evaluation_games=200)
    assert evaluate([tmp_path, "random"], KIDS, games=1000, workers=0).matches[0].score > 0.85


def test_a_run_holds_its_logs_and_both_checkpoints(unbroken):
    summary = json.loads((unbroken / "run.json").read_text())
    with (unbroken / "progress.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 4 and summary["finished"]
    assert load_weights(unbroken / "latest.safetensors").steps == int(rows[-1]["steps"]) >= 6000
    assert load_weights(unbroken).steps == summary["best"]["steps"]
    assert summary["best"]["score"] == pytest.approx(max(float(row["score"]) for row in rows))
    events = EventAccumulator(str(unbroken / "tensorboard")).Reload().Scalars("evaluation/score")
    assert [event.step for event in events] == [int(row["steps"]) for row in rows]
    assert Image.open(unbroken / "curve.png").width > 500
    assert len(RunFolder(unbroken).load().league) == 3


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


def test_ctrl_c_saves_and_resuming_gives_the_unbroken_weights(unbroken, tmp_path, monkeypatch):
    def interrupt_midway(bar):
        if bar._states[0].progress > 0.5:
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
    if os.fstat(file).st_size > 5_000_000 and len(writes) > 40:
        os.ftruncate(file, 1000)
        print("saving", flush=True)
        time.sleep(600)
os.fsync = stall
main(sys.argv[1:])
"""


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
    summary = train(None, folder, resume=True, steps=8000)
    assert summary["finished"] and summary["latest"]["steps"] == summary["steps"] >= 8000


FIRST_MOVE_BOT = """
class First:
    def __init__(self, rules, seed):
        pass

    def choose(self, view):
        assert len(view.history) >= view.turns
        return view.legal_moves()[0]
"""


def test_a_best_response_exploits_a_users_bot(tmp_path):
    (tmp_path / "first.py").write_text(FIRST_MOVE_BOT)
    name = f"{tmp_path / 'first.py'}:First"
    summary = train(KIDS, tmp_path / "run", opponent=name, **SMALL | {"evaluation_games": 200})
    assert summary["opponents"] == summary["scored_against"] == name
    assert summary["latest"]["score"] > 0.7 and not RunFolder(tmp_path / "run").load().league


def test_training_can_start_from_other_weights(unbroken, tmp_path):
    rules = se.load_rules("kids", players=3)
    options = SMALL | {"steps": 1, "learning_rate": 1e-8, "start_from": str(unbroken)}
    train(rules, tmp_path, **options)
    before, after = (load_weights(run).tensors["trunk.weight"] for run in (unbroken, tmp_path))
    np.testing.assert_allclose(after, before, atol=1e-6)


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


def test_seeds_train_on_a_dask_cluster(tmp_path):
    from distributed import LocalCluster

    (tmp_path / "first.py").write_text(FIRST_MOVE_BOT)
    words = ["train", *FLAGS, "--steps=500", "--opponent", f"{tmp_path / 'first.py'}:First"]
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **loopback) as cluster:
        remote = ["--seeds", "2", "--cluster", cluster.scheduler_address]
        assert main([*words, *remote, "--out", str(tmp_path / "remote")]) == 0
    assert main([*words, "--seed", "1", "--out", str(tmp_path / "here")]) == 0
    assert latest(tmp_path / "remote" / "seed-1") == latest(tmp_path / "here")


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
        ("--overwrite --device gpu", "cannot train on device 'gpu'"),
        ("--overwrite --start-from nowhere", "no file or folder 'nowhere'"),
        ("--overwrite --seeds 0", "--seeds must be 1 or more"),
    ],
)
def test_bad_input_is_refused_and_the_run_is_untouched(unbroken, capsys, flags, cause):
    before = snapshot(unbroken)
    assert main(["train", "--out", str(unbroken), *shlex.split(flags)]) == 2
    assert cause in capsys.readouterr().err and snapshot(unbroken) == before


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


def test_a_run_of_format_1_opens_and_goes_on(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "data" / "training-format-1.tar.xz", tmp_path)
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
    assert saved_seeds(tmp_path) == [0]
    assert train(None, folder, resume=True, steps=state.steps + 1)["steps"] > state.steps
