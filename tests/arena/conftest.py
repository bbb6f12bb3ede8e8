import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_scratch(scratch):
    pass


@pytest.fixture
def samples():
    return ROOT / "tests" / "data" / "arena"


@pytest.fixture
def players(samples):
    return samples / "players.py"


@pytest.fixture
def repeatable():
    """All of a result, or of its JSON file, that the settings decide."""

    def part(result):
        text = result.read_text() if isinstance(result, Path) else result.to_json()
        return {key: value for key, value in json.loads(text).items() if key != "timing"}

    return part


@pytest.fixture
def wait_until():
    def wait(holds):
        deadline = time.monotonic() + 120
        while not holds():
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.02)

    return wait


@pytest.fixture
def has_ended():
    def ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return ended


@pytest.fixture
def start():
    """Start a Python process that ends with the test at the latest."""
    started = []

    def launch(*arguments, **options):
        started.append(subprocess.Popen([sys.executable, *map(str, arguments)], **options))
        return started[-1]

    yield launch
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def in_process(monkeypatch):
    """Even users' bots play in this process, which is quicker to start."""
    monkeypatch.setattr("sequence_agents.arena.runner.needs_a_process", lambda *_: False)
