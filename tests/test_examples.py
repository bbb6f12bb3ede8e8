"""Each example trains briefly and reports its result."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
RUNS = {
    "maskable_ppo.py": ("sb3_contrib", "--steps 2048"),
    "tianshou_dqn.py": ("tianshou", "--steps 512 --games 16"),
    "torch_self_play.py": ("torch", "--updates 25"),
}


def reported_reward(printed):
    return float(re.search(r"mean reward against random: (\S+)\n$", printed)[1])


@pytest.mark.parametrize("name", [path.name for path in sorted(EXAMPLES.glob("*.py"))])
def test_example(name, capsys, monkeypatch, tmp_path):
    library, arguments = RUNS[name]
    pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name, *arguments.split()])
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    # Illegal actions would forfeit every game; the one that trains long enough must have learnt.
    least = 0.05 if name == "torch_self_play.py" else -0.8
    assert reported_reward(capsys.readouterr().out) > least


def test_maskable_ppo_through_subprocesses(tmp_path):
    pytest.importorskip("sb3_contrib")
    command = [sys.executable, EXAMPLES / "maskable_ppo.py", "--steps", "2048", "--processes", "2"]
    assert reported_reward(subprocess.check_output(command, cwd=tmp_path, text=True)) > -0.8
