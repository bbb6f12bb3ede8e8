import os
import signal

import pytest
from hypothesis import settings

from sequence_env.support import extras

# The tests already run side by side, and torch's and BLAS's threads would only spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and the tests that send it would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)

OF_EXTRAS = {
    *("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "tomli_w", "tianshou"),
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
