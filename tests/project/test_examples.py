"""The examples for other trainers learn: each bar is one that the untrained policy misses."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from sequence_agents import make_bot
from sequence_env import Game, load_rules

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "library", "fewest", "enough", "bar"),
    [
        (
            "maskable_ppo.py",
            "sb3_contrib",
            "--variant kids --steps 0",
            "--variant kids --steps 6000",
            0.35,
        ),
        (
            "tianshou_dqn.py",
            "tianshou",
            "--steps 64 --games 1000",
            "--steps 5000 --games 1000",
            0.18,
        ),
    ],
)
def test_it_learns(name, library, fewest, enough, bar, capsys, monkeypatch, tmp_path):
    pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    rewards = []
    for arguments in (fewest, enough):
        monkeypatch.setattr(sys, "argv", [name, "--variant", "tiny", *arguments.split()])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        rewards.append(float(capsys.readouterr().out.split()[-1]))
    assert rewards[0] < bar < rewards[1]


def test_maskable_ppo_learns_through_subprocesses(tmp_path):
    pytest.importorskip("sb3_contrib")
    arguments = "--variant kids --steps 6000 --processes 2"
    command = [sys.executable, EXAMPLES / "maskable_ppo.py", *arguments.split()]
    assert float(subprocess.check_output(command, cwd=tmp_path, text=True).split()[-1]) > 0.35


def test_expert_iteration_improves_its_network(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["expert_iteration.py", "--rounds", "10"])
    runpy.run_path(str(example := EXAMPLES / "expert_iteration.py"), run_name="__main__")
    first, last = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert first < 0.38 < last
    champion = f"champion@weights=iterated.safetensors,policy={example}:Net"
    assert make_bot(champion, kids := load_rules("kids")).choose(Game(kids, 0).view())
