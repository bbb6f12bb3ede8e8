"""A user's network in the trainer and the arena, and sweeps over its settings."""

import csv
import json
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image
from scipy import stats

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.arena import evaluate
from sequence_agents.bots.loading.user_files import import_file
from sequence_agents.cli import main
from sequence_agents.network.weights import load_weights
from sequence_agents.training import NetworkBot, Planes, run, sweep, train, workers
from sequence_agents.training.folder import RunFolder
from sequence_env.errors import InputError

KIDS = se.load_rules("kids")
SMALL = {"steps": 600, "games": 8, "batch_size": 64, "evaluations": 2, "evaluation_games": 20}
FLAGS = ["train", "--variant=kids", *(f"--{k.replace('_', '-')}={v}" for k, v in SMALL.items())]
NETWORKS = """
import torch
from torch import nn
import sequence_env as se

class Net(nn.Module):
    def __init__(self, rules, width=16, squash="relu"):
        super().__init__()
        self.body = nn.Sequential(
            nn.LazyLinear(width), nn.BatchNorm1d(width), nn.Dropout(0.3),
            nn.Linear(width, rules.action_count + 1),
        )
        self.register_buffer("floor", torch.tensor(-torch.inf))
        self.squash = getattr(torch, squash)

    def forward(self, observations):
        assert self.training or not torch.is_grad_enabled()
        assert observations.dtype == torch.float32 and 0 < observations.max() <= 1
        outputs = self.body(self.squash(observations))
        return outputs[:, 1:], outputs[:, :1].squeeze()

class Tall(Net):
    def forward(self, observations):
        logits, values = super().forward(observations)
        return logits, values[:, None]

class Narrow(Net):
    def forward(self, observations):
        logits, values = super().forward(observations)
        return logits[:, :7], values

class Bare(Net):
    def forward(self, observations):
        return super().forward(observations)[0]

class Detached(Net):
    def forward(self, observations):
        logits, values = super().forward(observations)
        return logits.detach(), values

class Broken(Net):
    def forward(self, observations):
        return observations @ observations

class Plain:
    def __init__(self, rules): ...

class Doomed(Net):
    def __init__(self, rules, after=4):
        super().__init__(rules)
        self.after = after

    def forward(self, observations):
        logits, values = super().forward(observations)
        is_due = self.training and self.body[1].num_batches_tracked > self.after
        return logits, values * (torch.nan if is_due else 1)
"""


def latest(folder):
    return Path(folder, "latest.safetensors").read_bytes()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder with the networks' file, and the run `unbroken`."""
    folder = tmp_path_factory.mktemp("own")
    (folder / "mine.py").write_text(NETWORKS)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main([*FLAGS, "--policy=mine.py:Net@width=8", "--out=unbroken"]) == 0
    return folder


@pytest.fixture(autouse=True)
def here(home, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(home, tmp_path / "here"))
    monkeypatch.setattr(sys, "path", sys.path.copy())


def test_the_bot_is_the_module_in_evaluation_mode_with_the_runs_settings():
    module = import_file(Path("mine.py")).Net(KIDS, width=8).eval()
    module.load_state_dict(safetensors.torch.load_file("unbroken/latest.safetensors"))
    assert module.body[1].num_batches_tracked > 0
    batch = se.Batch(KIDS, 50)
    observations, masks = batch.observe()
    with torch.no_grad():
        logits, _ = module(torch.from_numpy(observations * se.observation_layout(KIDS).scale))
    expected = np.where(masks, logits, -np.inf).argmax(1)
    # Neither of these new defaults may reach the old weights.
    Path("mine.py").write_text(NETWORKS.replace("=16", "=32").replace("relu", "cos"))
    bot = make_bot("unbroken/latest.safetensors@policy=mine.py:Net", KIDS)
    assert bot.choose_many(batch.views(), np.arange(50)).tolist() == expected.tolist()
    assert bot.choose(batch.game(3).view()).action == expected[3]


def test_acting_leaves_batch_norm_alone():
    train(KIDS, "run", policy="mine.py:Net", **SMALL | {"steps": 1, "batch_size": 9999})
    assert load_weights("run/latest.safetensors").tensors["body.1.num_batches_tracked"] == 1


def test_the_bare_folder_runs_no_code_and_shows_how_to_name_it(capsys):
    Path("mine.py").write_text("open('ran', 'w').close()")
    for name, mark in (("unbroken", "@"), ("champion@weights=unbroken", ",")):
        assert main(["evaluate", name, "greedy", "--variant=kids"]) == 2
        assert f"unbroken{mark}policy=mine.py:Net\n" in capsys.readouterr().err
    assert not Path("ran").exists()


def test_the_trainer_ends_with_a_command_that_rates_the_run(capsys):
    rules = ["--players=4", "--teams=2", "--rule=draw=manual", "--rule=claims=choose"]
    assert main([*FLAGS, *rules, "--steps=1", "--policy=mine.py:Net", "--out=run"]) == 0
    words = capsys.readouterr().out.partition("To rate it: sequence ")[2].split()
    assert words[1] == "run@policy=mine.py:Net" and main([*words, "--games=4"]) == 0


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("unbroken@policy=mine.py:Net,width=9", "do not fit Net"),
        ("unbroken@policy=mine.py:Net@width=9", "do not fit Net"),
        ("unbroken@policy=mine.py:Nett", "did you mean 'Net'"),
        ("unbroken@policy=mine.py", r"as file\.py:Class"),
        ("unbroken@policy=window", "a built-in network needs none"),
    ],
)
def test_a_wrong_class_for_the_weights_is_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        make_bot(name, KIDS)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("Tall", rf"\[n, {KIDS.action_count}\] and \[n\].*returned \[3, \d+\] and \[3, 1\]"),
        ("Narrow", rf"\[3, {KIDS.action_count}\] and \[3\], but it returned \[3, 7\]"),
        ("Bare", r"must return \(logits, values\)"),
        ("Detached", "have no gradient"),
        ("Broken", r"Broken failed: RuntimeError.*\(line \d+\)"),
        ("Plain", "must be a torch.nn.Module"),
        ("Net@widht=3", "did you mean 'width'"),
        ("Net@squash=zzz", "Net failed: AttributeError"),
    ],
)
def test_a_faulty_network_is_refused_before_anything_is_written(capsys, policy, cause):
    assert main([*FLAGS, f"--policy=mine.py:{policy}", "--out=run"]) == 2
    assert re.search(cause, capsys.readouterr().err) and not Path("run").exists()


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_good_weights(capsys):
    assert main([*FLAGS, "--policy=mine.py:Doomed", "--out=run"]) == 2
    assert re.search("diverged.*last good weights", capsys.readouterr().err)
    weights = load_weights("run/latest.safetensors")
    assert 0 < weights.steps < 600 and weights.tensors["body.1.num_batches_tracked"] <= 4
    view = se.Game(KIDS, 0).view()
    assert make_bot("run@policy=mine.py:Doomed", KIDS).choose(view) in view.legal_moves()


def test_resuming_gives_the_unbroken_weights_dropout_and_all(monkeypatch):
    def interrupt_midway(bar):
        if bar.runs[0].state.league:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(run.ScoreBar, "show", interrupt_midway)
        assert main([*FLAGS, "--policy=mine.py:Net@width=8", "--out=run"]) == 130
    assert not RunFolder(Path("run")).load().is_finished
    torch.manual_seed(99)
    assert main(["train", "--resume", "--out=run"]) == 0
    assert latest("run") == latest("unbroken")


def test_a_run_goes_on_once_it_is_told_where_its_class_has_moved(capsys):
    Path("mine.py").rename("moved.py")
    assert main(["train", "--resume", "--out=unbroken", "--steps=700"]) == 2
    assert "give its policy again" in capsys.readouterr().err
    assert main(["train", "--resume", "--out=unbroken", "--policy=moved.py:Net@width=9"]) == 2
    summary = train(None, "unbroken", resume=True, steps=700, policy="moved.py:Net")
    assert summary["steps"] >= 700 and summary["settings"]["policy"] == "moved.py:Net@width=8"


def test_a_class_from_python_trains_as_its_name_does():
    network = import_file(Path("mine.py")).Net
    train("kids", "run", policy=partial(network, width=8), **SMALL)
    assert latest("run") == latest("unbroken")
    bot = NetworkBot(KIDS, weights="run", policy=network)
    match = evaluate([bot, "run@policy=mine.py:Net"], KIDS, games=20, workers=0).matches[0]
    assert match.score == 0.5
    with pytest.raises(InputError, match="remembers only numbers, text and bools"):
        train(KIDS, "other", policy=partial(network, squash=torch.cos))
    with pytest.raises(InputError, match="not an instance of Net"):
        train(KIDS, "other", policy=network(KIDS))


class Neighbours(torch.nn.Module):
    """Scores a cell by the chips around it, and begins by shunning them."""

    def __init__(self, rules):
        super().__init__()
        self.planes, self.cells = Planes(rules), torch.nn.Conv2d(2, 3, 3, padding=1)
        self.actions = rules.action_count
        torch.nn.init.constant_(self.cells.weight, -0.1)

    def forward(self, observations):
        logits = self.cells(self.planes(observations)[:, :2]).flatten(1)
        padding = 0, self.actions - logits.shape[1]
        return torch.nn.functional.pad(logits, padding), torch.zeros(len(logits))


@pytest.mark.slow
def test_a_users_network_learns_by_self_play():
    train(KIDS, "run", policy=Neighbours, steps=15_000, learning_rate=0.05, evaluations=1)
    before, after = RunFolder(Path("run")).load().history
    assert after["ci95_low"] > max(before["ci95_high"], 0.12)  # `random` scores 0.08.


def test_the_residual_cnn_trains_all_its_layers_at_any_table():
    example = f"{Path(__file__).parents[2] / 'examples' / 'residual_cnn.py'}:ResidualCnn"
    rules = se.load_rules("kids", players=3, draw="manual", claims="choose")
    train(
        rules,
        "run",
        policy=f"{example}@width=4,blocks=2",
        **SMALL | {"steps": 1, "evaluation_games": 1},
    )
    moments = RunFolder(Path("run")).load().optimizer
    layers = NetworkBot(rules, weights="run", policy=example).module.parameters()
    assert all(moments[f"{index}.exp_avg"].any() for index, _ in enumerate(layers))


SWEEP = ["--policy=mine.py:Net", "--sweep=width=8,4", "--seeds=2"]


@pytest.fixture(scope="module")
def swept(home):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        assert main([*FLAGS, *SWEEP, "--workers=1", f"--out={home.parent / 'swept'}"]) == 0
    return home.parent / "swept"


@pytest.mark.slow
def test_a_sweep_is_the_single_runs_with_intervals_across_seeds(swept, capsys):
    assert latest(swept / "width=8" / "seed-0") == latest("unbroken")
    assert main(["train", "--resume", f"--out={swept}"]) == 0
    printed = capsys.readouterr().out
    best, other = json.loads((swept / "sweep.json").read_text())["combinations"]
    for row in (best, other):
        runs = [RunFolder(swept / row["folder"] / f"seed-{seed}").load() for seed in (0, 1)]
        assert row["scores"] == [run.history[-1]["score"] for run in runs]
        assert re.search(rf"^{row['settings']['width']} +{100 * row['mean']:.1f} \[", printed, re.M)
    assert best["mean"] >= other["mean"] and f"{best['folder']}@policy=mine.py:Net" in printed
    with (swept / "sweep.csv").open() as file:
        assert [float(row["score"]) for row in csv.DictReader(file)] == [
            best["mean"],
            other["mean"],
        ]
    assert Image.open(swept / "curve.png").width > 500


def test_the_intervals_are_students():
    first, second = [0.52, 0.61, 0.55], [0.50, 0.58, 0.54]
    mean, margin = sweep.mean_and_margin(first)
    assert (mean - margin, mean + margin) == pytest.approx(
        stats.ttest_1samp(first, 0).confidence_interval()
    )
    rows = [
        {"scores": scores, "mean": np.mean(scores), "diverged": diverged, "scored_against": "a"}
        | {"par": 0.5}
        for scores, diverged in ((second, []), ([0.9] * 3, [1]), (first, []))
    ]
    best, behind, failed = sweep.rank(rows)
    assert best["scores"] == first and failed["behind"] is None
    assert behind["behind_ci95"] == pytest.approx(
        stats.ttest_rel(first, second).confidence_interval()
    )


def test_every_combination_has_a_folder_that_any_disk_takes():
    policies = ["a/b.py:Net", "a_b.py:Net", "a/b.py:net", "../" * 99 + "b.py:Net"]
    names = sweep.combinations({"policy": policies, "games": [1, 2]})
    assert len(names) == 8 and all(re.fullmatch(r"[a-z0-9_.,=-]{1,90}", name) for name in names)


@pytest.mark.slow
def test_a_sweep_resumes_whatever_is_missing_and_takes_more_values(swept):
    folder = shutil.copytree(swept, "copy")
    shutil.rmtree("copy/width=8")
    words = ["train", "--resume", "--workers=1", f"--out={folder}"]
    assert main([*words, "--sweep=width=8,2"]) == main([*words, "--seeds=1"]) == 2
    assert main([*words, "--sweep=width=8,4,2"]) == 0
    for place in ("width=8/seed-0", "width=8/seed-1", "width=4/seed-1"):
        assert latest(Path(folder, place)) == latest(swept / place)
    assert load_weights("copy/width=2/seed-1").options["width"] == "2"


@pytest.mark.slow
def test_a_sweep_goes_on_without_a_combination_that_diverges():
    options = SMALL | {"policy": "mine.py:Doomed", "workers": 1}
    summary = train(KIDS, "run", sweep={"after": [2, 99]}, **options)
    assert [row["diverged"] for row in summary["combinations"]] == [[], [0]]
    assert re.search("^2 +diverged", sweep.table_text(summary), re.M)


@pytest.mark.slow
def test_a_folder_of_seeds_takes_turns_deal_by_deal(swept):
    names = [f"{swept / 'width=4' / leaf}@policy=mine.py:Net" for leaf in ("", "seed-0", "seed-1")]
    lines = []
    for number, name in enumerate(names):
        evaluate([name, "greedy"], KIDS, games=12, workers=0, records=f"{number}.jsonl")
        lines.append([game.history for game in se.record.load_games(f"{number}.jsonl")])
    assert lines[1] != lines[2]
    assert lines[0] == [lines[1 + game // 2 % 2][game] for game in range(12)]
    batch, seeds = se.Batch(KIDS, 40), np.arange(40, dtype=np.uint64) << np.uint64(32)
    both, *each = (make_bot(name, KIDS).choose_many(batch.views(), seeds) for name in names)
    assert both.tolist() == np.where(np.arange(40) % 2, each[1], each[0]).tolist()


SCRIPT = f"""{NETWORKS}
from sequence_agents.training import train
print("started")
train("kids", "run", policy=Net, sweep={{"width": [8, 4]}}, workers=2, **{SMALL})
"""


@pytest.mark.slow
def test_a_script_with_no_main_guard_sweeps_its_class_in_processes():
    Path("script.py").write_text(SCRIPT)
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "started\n"
    theirs, ours = (
        load_weights(f"{at}/latest.safetensors") for at in ("run/width=8/seed-0", "unbroken")
    )
    assert all(np.array_equal(theirs.tensors[name], ours.tensors[name]) for name in ours.tensors)


@pytest.fixture
def cluster():
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **loopback) as cluster:
        yield cluster


BOT = """
class First:
    def __init__(self, rules, seed): ...
    def choose(self, view): return view.legal_moves()[0]
"""


@pytest.mark.slow
def test_a_cluster_is_sent_the_class_and_the_opponent_and_trains_the_same(cluster, monkeypatch):
    Path("first.py").write_text(BOT)
    words = [*FLAGS, "--steps=200", "--opponent=first.py:First", "--policy=mine.py:Net"]
    assert main([*words, "--sweep=width=4", "--seed=1", "--out=here"]) == 0
    pack = workers.pack

    def pack_and_delete(*arguments):
        parcel = pack(*arguments)
        Path("mine.py").unlink(), Path("first.py").unlink()
        return parcel

    monkeypatch.setattr(workers, "pack", pack_and_delete)
    monkeypatch.setattr(workers, "_CALL_SECONDS", 0.01)
    remote = ["--sweep=width=4", "--seeds=2", f"--cluster={cluster.scheduler_address}"]
    assert main([*words, *remote, "--out=remote"]) == 0
    assert latest("remote/width=4/seed-1") == latest("here/width=4/seed-1")


@pytest.mark.slow
def test_losing_the_scheduler_is_said_in_a_line_and_loses_nothing(cluster, monkeypatch, capsys):
    def close_once_learning(bar):
        if bar.runs[0].state.steps and cluster.status.name == "running":
            cluster.close()

    monkeypatch.setattr(run.ScoreBar, "show", close_once_learning)
    monkeypatch.setattr(workers, "_CALL_SECONDS", 0.001)
    words = [*FLAGS, "--policy=mine.py:Net@width=8", "--out=run"]
    assert main([*words, f"--cluster={cluster.scheduler_address}"]) == 2
    assert re.search("scheduler at .* go on with --out run --resume", capsys.readouterr().err)
    assert 0 < RunFolder(Path("run/seed-0")).load().steps < 600
    assert main([*words, "--resume"]) == 0 and latest("run/seed-0") == latest("unbroken")


def test_a_sweep_of_format_1_opens_and_goes_on():
    shutil.unpack_archive(Path(__file__).parents[1] / "data" / "sweep-format-1.tar.xz", "old")
    rules, policy = se.load_rules("tiny"), "old/sample.py:Sample"
    view = se.Game(rules, seed=0).view()
    assert make_bot(f"old/width=2@policy={policy}", rules).choose(view) in view.legal_moves()
    summary = train(None, "old", resume=True, steps=80, policy=policy, workers=1)
    assert summary["finished"] and summary["sweep"] == {"width": ["2"]}


DIES = """
import os
from mine import Net

class Dies(Net):
    def forward(self, observations):
        if self.body[1].num_batches_tracked > 4:
            os._exit(1)
        return super().forward(observations)
"""


@pytest.mark.slow
def test_a_network_that_kills_its_worker_ends_the_command_in_a_line(capsys, monkeypatch):
    monkeypatch.setattr("sequence_agents.workers.worker._TRIES", 2)  # Each imports torch.
    Path("dies.py").write_text(DIES)
    assert main([*FLAGS, "--policy=dies.py:Dies", "--seeds=2", "--workers=2", "--out=run"]) == 2
    assert re.search("worker.* go on with --out run --resume", capsys.readouterr().err)
    assert RunFolder(Path("run/seed-1")).has_run
