"""A real scheduler and two worker processes, all on the loopback address."""

import json
import os
import socket
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from sequence_agents.arena import evaluate
from sequence_agents.workers import cluster

pytest.importorskip("distributed")

BOT = """
import os, time
from pathlib import Path
import numpy as np
from taste import pick

WEIGHTS = np.load(Path(__file__).with_name("weights.npy"))
if "STALL_NOTICE" in os.environ:
    Path(os.environ["STALL_NOTICE"]).write_text(str(os.getpid()))
    time.sleep(1000)

class Far:
    def __init__(self, rules, seed, extra):
        self.shift = seed + len(Path(extra).read_text() + Path("notes", "sent.txt").read_text())
        assert Path(extra).parent == Path(__file__).parent  # Both have travelled, or neither.
        if seed % 16 == 1:  # a file that its first game does not show
            Path(__file__).with_name("rare" + ".txt").read_text()
        if seed % 16 == 0:
            os._exit(9)

    def choose(self, view):
        return pick(view.legal_moves(), WEIGHTS, self.shift)
"""


def write_bot(home):
    (home / "notes").mkdir(parents=True)
    (home / "notes" / "sent.txt").write_text("abc")
    (home / "rare.txt").write_text("rare")
    (home / "far.py").write_text(BOT)
    (home / "extra.txt").write_text("four")
    (home / "taste.py").write_text(
        "def pick(moves, weights, shift):\n"
        "    return max(moves, key=lambda move: weights[(move.action + shift) % len(weights)])\n"
    )
    np.save(home / "weights.npy", np.random.default_rng(0).random(50))


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_and_then_its_scheduler(
    tmp_path, monkeypatch, players, start, wait_until, has_ended
):
    def dask(role, *arguments, **variables):
        (folder := tmp_path / f"{role}{len(variables)}").mkdir()
        return start(
            *("-m", f"distributed.cli.dask_{role}", *arguments),
            *("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
            cwd=folder,
            env=os.environ | {"TMPDIR": str(folder)} | variables,
            stderr=subprocess.DEVNULL,
        )

    contact, notice, home = tmp_path / "scheduler.json", tmp_path / "stalled", tmp_path / "home"
    scheduler = dask("scheduler", "--port", "0", "--scheduler-file", contact)
    write_bot(home)
    monkeypatch.chdir(home)
    bots = [f"far.py:Far@extra={home / 'extra.txt'}", f"{players}:Batched@fault=die", "random"]
    local = evaluate(bots, "tiny", games=50, remove_luck=True)
    assert {(fault.entrant, fault.kind) for fault in local.faults} == {(0, "crash"), (1, "crash")}
    wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
    address = json.loads(contact.read_text())["address"]
    assert address.startswith("tcp://127.0.0.1:")
    options = (address, "--nthreads", "1", "--no-nanny")
    doomed = dask("worker", *options, STALL_NOTICE=str(notice))
    survivor = dask("worker", *options)
    with cluster._connect(address) as client:
        client.wait_for_workers(2)

    orphans = []

    def kill_midway():
        while not notice.exists():  # Giving up would leave the tournament waiting for ever.
            time.sleep(0.02)
        orphans.extend(psutil.Process(doomed.pid).children(recursive=True))
        doomed.kill()

    threading.Thread(target=kill_midway, daemon=True).start()
    remote = evaluate(bots, "tiny", games=50, remove_luck=True, cluster=address)
    assert all(match.adjusted for match in remote.matches)
    assert (remote.matches, remote.ratings) == (local.matches, local.ratings)
    assert doomed.wait(60) != 0 and len(orphans) >= 2
    wait_until(lambda: all(map(has_ended, orphans)))
    assert not psutil.Process(survivor.pid).children()
    assert not list((tmp_path / "worker0").glob("sequence-*"))

    words = ["evaluate", f"{players}:Logged@log={notice}2,gate={tmp_path},after=3", "random"]
    words += ["--variant", "kids", "--cluster", address, "--json", "kept.json", "--quiet"]
    run = start("-m", "sequence_agents.cli", *words, stderr=subprocess.PIPE, text=True)
    log = Path(f"{notice}2")
    wait_until(lambda: log.exists() and len(log.read_text().splitlines()) > 3)
    scheduler.kill()
    (said,) = run.communicate()[1].splitlines()
    assert run.returncode == 2 and f"scheduler at {address} has gone; --resume" in said


def test_a_missing_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ValueError, match=f"cannot reach a Dask scheduler at {address}"):
            evaluate(["greedy", "random"], "kids", cluster=address)
