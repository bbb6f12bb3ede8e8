"""The time from starting Python to the first step, and the memory that a game takes."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc

import sequence_env as se

_FIRST_STEP = """
import sys
import sequence_env as se
batch = se.Batch(se.load_rules("classic"), 1024)
batch.reset()
batch.step(batch.random_actions())
assert "torch" not in sys.modules
print(flush=True)
"""


def seconds_to_first_step(*, cold: bool) -> float:
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | ({"NUMBA_CACHE_DIR": empty} if cold else {})
        started = time.perf_counter()
        command = [sys.executable, "-c", _FIRST_STEP]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as child:
            assert child.stdout is not None
            if not child.stdout.readline():
                raise RuntimeError("the start-up script failed")
            return time.perf_counter() - started


def bytes_per_game(size: int = 10_000) -> float:
    """All that a batch keeps between steps."""
    rules = se.load_rules("classic")
    se.Batch(rules, size)  # makes what all batches of these rules share
    tracemalloc.start()
    batch = se.Batch(rules, size)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return kept / batch.size
