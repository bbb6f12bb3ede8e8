"""Compiled code on disk: never stale, never needed, and right for any CPU."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from reference import digests

import sequence_env as se

ONE_KERNEL = """
import numpy, sequence_env as se
from sequence_env.core.entries.many_games import fill_stream
seeds = numpy.empty(1, numpy.uint64)
fill_stream(1, 2, seeds)
print(seeds[0], sum(fill_stream.stats.cache_hits.values()), se.__file__)
"""


@pytest.fixture
def installed(tmp_path):
    """A copy of the package with no compiled code."""
    skipped = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(se.__file__).parent, tmp_path / "sequence_env", ignore=skipped)


def run_in(package, **environment):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_", "XDG_"))}
    command = [sys.executable, "-B", "-c", ONE_KERNEL]
    printed = subprocess.check_output(command, cwd=package.parent, env=inherited | environment)
    number, cache_hits, path = printed.decode().split(maxsplit=2)
    assert Path(path.strip()).parent.samefile(package)
    return number, int(cache_hits)


def test_an_upgrade_to_a_callee_in_another_folder_takes_effect(installed):
    number, _ = run_in(installed)
    assert run_in(installed) == (number, 1)
    callee = installed / "core" / "rng.py"
    before = callee.stat()
    callee.write_text(callee.read_text().replace("np.uint64(31)", "np.uint64(29)"))
    os.utime(callee, ns=(before.st_atime_ns, before.st_mtime_ns))
    changed, cache_hits = run_in(installed)
    assert changed != number and cache_hits == 0
    for cached in installed.rglob("*.nbc"):
        cached.write_bytes(cached.read_bytes()[:100])
    assert run_in(installed) == (changed, 0)


def test_it_runs_with_nowhere_to_write(installed, tmp_path):
    # Files stand where the folders would go, since permissions do not stop root.
    for folder in [installed, *filter(Path.is_dir, installed.rglob("*"))]:
        (folder / "__pycache__").touch()
    (home := tmp_path / "no-home").touch()
    homes = dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(home))
    assert run_in(installed, **homes)[1] == 0
    assert not list(tmp_path.rglob("*.nb?"))


def test_a_cpu_without_wide_vectors_plays_the_same_games(tmp_path):
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-P", digests.__file__]
    printed = subprocess.check_output(command, env=os.environ | generic)
    assert json.loads(printed) == [digests.promised(), digests.repeatable()]
