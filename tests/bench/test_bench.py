"""`sequence bench` runs and reports rightly. No speed is asserted."""

import json
import multiprocessing
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from PIL import Image

from sequence_agents.bench import ours, report, startup, suite, timing
from sequence_agents.cli import main

PUBLISHED = Path(__file__).parents[2] / "docs" / "data" / "speed.json"


@pytest.mark.slow
def test_the_command_times_us_beside_the_peers(tmp_path, capsys):
    files = ["--json", str(tmp_path / "speed.json"), "--chart", str(tmp_path / "speed.png")]
    assert main(["bench", "--quick", "--only", "batch", "pettingzoo", "calls", *files]) == 0
    figures = json.loads((tmp_path / "speed.json").read_text())["figures"]
    ratio = max(figures["batch1/256"], figures["batch1/1024"]) / figures["pgx1/4096"]
    printed = capsys.readouterr().out
    assert f"{ratio:.2f}x Pgx" in printed
    assert f"{figures['aec/ours'] / figures['aec/peer']:.2f}x connect_four_v3" in printed
    assert Image.open(tmp_path / "speed.png").width > 500


@pytest.mark.slow
def test_each_job_counts_the_work_that_it_does(monkeypatch):
    monkeypatch.setattr(ours, "VECTOR_GAMES", 8)
    assert ours.batch(5000)() == 5000
    assert 75 < ours.whole_games("random", count_moves=True)() / 4096 < 87
    assert ours.sb3_vector(native=True)() == ours.sb3_vector(native=False)() == 8
    for mode in ("sync", "vector_entry_point"):
        job = ours.gymnasium_vector(mode)
        moves = [job() for _ in range(40)]
        assert min(moves) < max(moves) == 8  # restarts are no moves
    assert 960 < startup.bytes_per_game() < 976.5  # a state, a seed and a slot's number


@pytest.mark.slow
def test_what_learners_wait_for_is_timed_and_reported(monkeypatch, capsys):
    pytest.importorskip("sb3_contrib")

    def in_process(cores, groups, effort):
        listener, answer = multiprocessing.Pipe(duplex=False)
        suite._measure(cores, groups, replace(effort, rounds=1, trainer_steps=100), answer)
        figures.update(listener.recv())
        return figures

    figures = {}
    monkeypatch.setattr(ours, "VECTOR_GAMES", 8)
    monkeypatch.setattr(suite, "_in_child", in_process)
    monkeypatch.setattr(suite, "_usable_cores", lambda: [])  # which pins to all of them
    monkeypatch.setattr(suite.os, "environ", suite.os.environ.copy())
    assert main(["bench", "--quick", "--only", "variants", "network", "search", "trainer"]) == 0
    printed = capsys.readouterr().out
    assert f"{figures['torch/ours'] / figures['torch/peer']:.2f}x the network alone" in printed
    alone = max(rate for name, rate in figures.items() if name.startswith("passes/"))
    assert f"rows/s  {figures['search/ours'] / alone:.2f}x the network alone" in printed
    variants = (f"variant/{name}" for name in ("kids", "travel", "melbourne", "teams"))
    for key in (*variants, "ppo/ours", "trainer/ours"):
        assert figures[key] > 0 and f" {figures[key]:,.0f} steps/s" in printed


def test_each_job_keeps_its_best_turn(monkeypatch):
    ticks, units = iter(range(100)), iter([0, 5, 9, 7])
    monkeypatch.setattr(timing.time, "perf_counter", lambda: next(ticks))
    assert timing.best_rates({"job": lambda: units.__next__}, 3, 1, "") == {"job": 9}


def test_beside_a_busy_process_each_job_keeps_its_mean(monkeypatch):
    ticks, units, before = iter(range(100)), iter([5, 9, 7, 3]), set(psutil.Process().children())

    def job():
        assert len(set(psutil.Process().children()) - before) == 1
        return next(units)

    monkeypatch.setattr(timing.time, "perf_counter", lambda: next(ticks))
    assert timing.rates_beside_a_busy_process({"job": job}, 4, 1) == {"job": 6}
    assert set(psutil.Process().children()) <= before


def test_the_docs_give_the_published_figures():
    result = json.loads(PUBLISHED.read_text())
    assert report.as_table(result) in (PUBLISHED.parents[1] / "speed.md").read_text("utf-8")
    assert report.as_headline(result) in (PUBLISHED.parents[2] / "README.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--chart", "speed.jpg"], "must end in .png"),
        (["--chart", "speed.png", "--only", "calls"], "add batch"),
        (["--json", "no/such/folder.json"], "no/such"),
    ],
)
def test_bad_input_is_refused_before_any_timing(flags, cause, capsys):
    assert main(["bench", *flags]) == 2
    assert cause in capsys.readouterr().err
