import json
import os
import signal
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import settings

import sequence_env as se
from sequence_env.opponents import GreedyBot
from sequence_env.support import extras

# The tests already run side by side, and torch's and BLAS's threads would only spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and the tests that send it would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)

OF_EXTRAS = {
    *("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "tianshou"),
    *("dask", "distributed", "dask_jobqueue", "pyspiel", "open_spiel", "pygame", "pgx", "jax"),
    *("playwright", "nbformat", "nbclient"),
}


def pytest_addoption(parser):
    meaning = "skip the tests that need an extra which is not installed"
    parser.addoption("--without-extras", action="store_true", help=meaning)


def pytest_configure(config):
    if config.getoption("--without-extras"):
        config.pluginmanager.register(WithoutExtras())
        # A skip is no Exception, so it also gets past the commands' handling of errors.
        extras.MissingExtra.__init__ = lambda _, why: pytest.skip(why, allow_module_level=True)


def pytest_terminal_summary(terminalreporter, config):
    """With `--durations`, the slowest files too."""
    if count := config.getoption("--durations"):
        seconds = Counter()
        for reports in terminalreporter.stats.values():
            for report in reports:
                if isinstance(report, pytest.TestReport):
                    seconds[report.fspath] += report.duration
        terminalreporter.section(f"slowest files, of {seconds.total():.0f}s in all")
        for path, spent in seconds.most_common(count):
            terminalreporter.line(f"{spent:.1f}s {path}")


class WithoutExtras:
    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector):
        report = yield
        return self.skip_if_missing(report, collector, report.call.excinfo)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        return self.skip_if_missing((yield), item, call.excinfo)

    @staticmethod
    def skip_if_missing(report, node, caught):
        error = caught and (caught.value.__cause__ or caught.value)
        if isinstance(error, ModuleNotFoundError) and error.name.partition(".")[0] in OF_EXTRAS:
            report.outcome, report.longrepr = "skipped", (str(node.path), 0, str(error))
        return report


@pytest.fixture
def played():
    """A game that `greedy` plays to its end, or for so many moves."""

    def play(variant, moves=10_000, seed=3, **overrides):
        game = se.Game(se.load_rules(variant, **overrides), seed)
        bot = GreedyBot(game.rules, seed)
        while not game.is_over and len(game.history) < moves:
            game.play(bot.choose(game.view()))
        return game

    return play


@pytest.fixture
def awkward_variant(tmp_path):
    """26 columns, four teams, and names that are long, accented or look like markup."""
    cards = ["<b>x&amp", "crème-brûlée", "a-very-long-name-for-a-card-indeed", "猫", "__proto__"]
    cards += [f"card{number}" for number in range(47)]
    rows = [" ".join((cards * 2)[start : start + 26]) for start in range(0, 104, 26)]
    settings = {
        "name": "<img src=x onerror=alert(1)>",
        "base": "kids",
        "board": "\n".join(rows),
        "wild": "<i>étoile",
        "remove": "gomme",
        "players": [4],
        "colours": ["</svg><u>", "white", "black", "Sea Green"],
    }
    path = tmp_path / "awkward.toml"
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items())
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Work in an empty folder, with a cache and an import path of the test's own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "path", sys.path.copy())


@pytest.fixture
def run_with_bounds_checked(pytestconfig):
    """Run a script, with kernels that check every index, and give what it prints."""

    def run(script):
        environment = os.environ | {
            "NUMBA_BOUNDSCHECK": "1",
            "NUMBA_CACHE_DIR": str(pytestconfig.cache.mkdir("checked-kernels")),
            "PYTHONPATH": str(pytestconfig.rootpath / "tests"),
        }
        return subprocess.check_output([sys.executable, script], env=environment, text=True)

    return run
