"""Compiled code on disk: never stale, never needed, and right for any CPU."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from reference import digests

import sequence_env as se
from sequence_env.core.compiler.notice import NOTICE
from sequence_env.core.entries.many_games import fill_stream

pytestmark = pytest.mark.slow

ONE_KERNEL = """
import numpy, sequence_env as se
from sequence_env.core.entries.many_games import fill_stream
seeds = numpy.empty(1, numpy.uint64)
fill_stream(1, 2, seeds)
print(seeds[0], sum(fill_stream.stats.cache_hits.values()), se.__file__)
"""
NEWER_NUMBA = "import numba, numba.np.arrayobj; numba.__version__ = '1.0.0'\n"


@pytest.fixture
def installed(tmp_path):
    """A copy of the package with no compiled code."""
    skipped = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(se.__file__).parent, tmp_path / "sequence_env", ignore=skipped)


def start_in(package, before="", stderr=subprocess.PIPE, **environment):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_", "XDG_"))}
    return subprocess.run(
        [sys.executable, "-B", "-c", before + ONE_KERNEL],
        cwd=package.parent,
        env=inherited | environment,
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
    )


def run_in(package, before="", **environment):
    done = start_in(package, before, **environment)
    assert (done.returncode, done.stderr) == (0, "")
    number, cache_hits, path = done.stdout.split(maxsplit=2)
    assert Path(path.strip()).parent.samefile(package)
    return number, int(cache_hits)


def right_number():
    seeds = np.empty(1, np.uint64)
    fill_stream(1, 2, seeds)
    return str(seeds[0])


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


def test_two_kinds_of_cpu_that_compile_at_once_share_no_file(installed):
    def compile_alone(**environment):  # as if the other had yet to write anything
        run_in(installed, **environment)
        return {file.unlink() or file.name for file in list(installed.rglob("*.nb?"))}

    native, generic = compile_alone(), compile_alone(NUMBA_CPU_NAME="generic")
    assert native and generic and not native & generic


def test_it_runs_with_nowhere_to_write(installed, tmp_path):
    # Files stand where the folders would go, since permissions do not stop root.
    for folder in [installed, *filter(Path.is_dir, installed.rglob("*"))]:
        (folder / "__pycache__").touch()
    (home := tmp_path / "no-home").touch()
    homes = dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(home))
    assert run_in(installed, **homes)[1] == 0
    assert not list(tmp_path.rglob("*.nb?"))


def test_a_newer_numba_whose_cache_differs_gives_the_same_number_without_it(installed, tmp_path):
    renamed = """
from numba.core.caching import Cache
def init(self, function, init=Cache.__init__):
    init(self, function)
    self._index = vars(self).pop("_cache_file")
Cache.__init__ = init
"""
    assert run_in(installed, NEWER_NUMBA + renamed) == (right_number(), 0)
    assert not list(tmp_path.rglob("*.nb?"))


@pytest.mark.parametrize(
    "change",
    ["del numba.np.arrayobj.populate_array", "del numba.core.lowering.Lower.lower_inst"],
    ids=["on import", "on compiling"],
)
def test_a_newer_numba_that_cannot_work_names_those_that_do(installed, change):
    done = start_in(installed, NEWER_NUMBA + change)
    assert done.returncode == 1 and 'pip install "numba>=0.60,<' in done.stderr, done.stderr


def test_a_command_without_the_compiler_says_so():
    command = [sys.executable, "-m", "sequence_agents.cli", "evaluate", "greedy", "random"]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 2 and "Traceback" not in done.stderr, done.stderr
    assert "NUMBA_DISABLE_JIT is set" in done.stderr


@pytest.mark.skipif(os.name == "nt", reason="it needs a pseudo-terminal")
def test_a_terminal_hears_once_of_compiling(installed, tmp_path):
    (cache := tmp_path / "cache").mkdir()
    screen, terminal = os.openpty()

    def shown(before=""):
        assert start_in(installed, before, terminal, NUMBA_CACHE_DIR=str(cache)).returncode == 0
        os.write(terminal, b"end")
        text = b""
        while not text.endswith(b"end"):
            text += os.read(screen, 1000)
        return text.decode().removesuffix("end").strip()

    another = "from sequence_env.core.api import entry; entry(lambda: 1)()"
    assert shown(another) == NOTICE
    assert shown(another) == ""  # as a fellow worker
    (cache / "announced").unlink()
    assert shown() == ""  # with nothing left to compile
    os.close(screen), os.close(terminal)


def test_a_cpu_without_wide_vectors_plays_the_same_games(tmp_path):
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-P", digests.__file__]
    printed = subprocess.check_output(command, env=os.environ | generic)
    assert json.loads(printed) == [digests.promised(), digests.repeatable()]
