"""`sequence train` as a function: check everything, and only then write, train and save."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sequence_agents.network.weights import NotFinite
from sequence_agents.training import require_training, starting
from sequence_agents.training.config_file import config_rules, default_folder, read_config
from sequence_agents.training.console import (
    ScoreBar,
    as_command,
    closing_words,
    deferred_interrupt,
)
from sequence_agents.training.folder import RunFolder
from sequence_agents.training.named_code import NamedCode
from sequence_agents.training.settings import (
    SETTINGS,
    check_names,
    check_setting,
    check_text,
    count_cores,
    merge_settings,
)
from sequence_agents.training.study import Study
from sequence_agents.training.sweep import check_sweep, combinations
from sequence_agents.training.workers import open_workers
from sequence_env import Rules, load_rules
from sequence_env.errors import InputError, brief
from sequence_env.support.arguments import check_count
from sequence_env.support.files import user_path

_SECONDS_BETWEEN_SAVES = 10


def train(
    rules: Rules | str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    config: str | os.PathLike[str] | None = None,
    seeds: int | None = None,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    callback: Callable[[dict[str, Any]], object] | None = None,
    progress: bool = False,
    command: str | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train a network, or several seeds of it, or a sweep, as `sequence train` does.

    Args:
        rules: The rules, or a variant's name or file. By default those of `config`, or of the run
            that is resumed, or else classic.
        out: The folder to train in. By default `runs/VARIANT`.
        config: A TOML file of settings, which the other arguments override.
        seeds: Train this many seeds, from `seed` up, each in a folder `seed-N`.
        sweep: Train every combination of these settings' values, on the same seeds. A name that
            is not among `Settings` is one of the network's, such as `width`; or a rule, such as
            `rules.hand_size`.
        workers: Processes for several runs. By default one a core; 1 trains in this process.
        cluster: Or else the address of a Dask scheduler.
        resume: Go on with what is in `out`. The rules and the settings may be left out. The budget,
            `device` and `threads` may change, and seeds and swept values may be added.
        overwrite: Replace what training left in `out`, once everything has been loaded and tried.
        callback: Called with each new row of `progress.csv` as a dict, such as `wandb.log`. If it
            returns `False`, the run ends there, saved. Among several runs, a row also has the
            run's `seed`, and `sweep/NAME` for each swept value.
        progress: Show a progress bar, and print the result.
        command: Text for the run's record of how it was made.
        **settings: Any of `Settings`. `policy` may also be a torch module's class, or a
            `functools.partial` that gives it settings.

    Returns:
        What `run.json` holds, or else `seeds.json`, or `sweep.json`, whose `combinations` come
        best first.

    Raises:
        InputError: A setting, a file, a bot or the network cannot be used; or training diverged,
            in a sweep with every combination. The last good weights are saved.
        OSError: The folder cannot be written, or a worker or the cluster was lost.
        KeyboardInterrupt: After Ctrl-C, once everything is saved.

    Example:
        >>> run = train("kids", "runs/try", steps=500, evaluations=1, evaluation_games=20)
        >>> run["finished"], run["scored_against"]
        (True, 'greedy')
    """
    require_training()
    code, file = NamedCode(), {} if config is None else read_config(config)
    given, sweep = _read_settings(file, settings, sweep, code)
    rules = config_rules(file) if rules is None else load_rules(rules)
    top = RunFolder(user_path(check_text("out", out or file.get("out") or default_folder(rules))))
    seeds = file.get("seeds") if seeds is None else seeds
    for flag, count in (("--seeds", seeds), ("--workers", workers)):
        check_count(flag, 1 if count is None else count)
    if workers and cluster is not None:
        raise InputError("choose workers or a cluster; a cluster uses all the workers that it has")
    if cluster is not None and not resume:
        seeds = seeds or 1

    with ExitStack() as stack:
        starting.check_folder(top, resume=resume, overwrite=overwrite)
        claims = _Claims(stack, [top] if top.path.exists() else [])
        study = starting.plan_study(top, rules, given, seeds, sweep, code, resume=resume)
        doomed = [old for new in study.folders for old in new.family()] if overwrite else []
        starting.check_spared(code, None if config is None else user_path(config), doomed)
        processes = min(workers or count_cores(), sum(run.goes_on for run in study.runs))
        _share_cores(study, given, 1 if cluster else count_cores() // max(processes, 1))
        reports = _Reports(study, callback)
        bar = stack.enter_context(ScoreBar(study.runs, progress))
        try:
            with open_workers(study.runs, code, processes, cluster, bar.say) as advance:
                for _ in advance(study.runs, True):  # Each run loads its code, and plays with it.
                    bar.show()
                claims.add([top])  # Another process may have come and gone meanwhile.
                starting.check_folder(top, resume=resume, overwrite=overwrite)
                claims.add([*study.folders, *doomed])
                for folder in doomed:
                    folder.erase()
                for run in study.runs:
                    commands = run.state.commands + ([command] if command else [])
                    run.state = replace(run.state, commands=commands)
                summary = _train_and_save(study, advance(study.runs, False), bar, reports)
        except (KeyboardInterrupt, InputError, ConnectionError, ChildProcessError) as error:
            if not study.saved_at:
                raise
            again = as_command(["--out", str(top.path), "--resume"])
            hint = f"What was trained is saved; go on with {again}"
            raise type(error)(f"{error}. {hint}" if str(error) else hint) from error.__cause__
    for folder in sorted(doomed, key=lambda folder: folder.path, reverse=True):
        folder.remove_if_empty()
    _check_diverged(study)
    if progress:
        print(closing_words(study, summary))
    return summary


def _read_settings(
    file: Mapping[str, Any], settings: Mapping[str, Any], sweep: Any, code: NamedCode
) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """The settings and the sweep, checked. Either one's arguments override the file's other."""
    check_names(settings)
    given = {
        name: check_setting(name, code.name_class(value) if name == "policy" else value)
        for name, value in settings.items()
        if value is not None
    }
    if isinstance(sweep, Mapping) and isinstance(sweep.get("policy"), list | tuple):
        sweep = {**sweep, "policy": [code.name_class(policy) for policy in sweep["policy"]]}
    swept = {name: values for name, values in file.get("sweep", {}).items() if name not in given}
    swept |= check_sweep({} if sweep is None else sweep)
    in_file = {name: value for name, value in file.items() if name in SETTINGS.keys() - swept}
    return merge_settings(in_file, given), swept


def _share_cores(study: Study, given: Mapping[str, Any], cores: int) -> None:
    """Runs that train side by side divide the cores, unless their threads were asked for."""
    if "threads" not in {*given, *study.settings, *study.sweep}:
        for run in (run for run in study.runs if not run.state.history):
            threads = min(run.state.settings.threads, max(cores, 1))
            run.state = replace(run.state, settings=replace(run.state.settings, threads=threads))


class _Reports:
    """Hands the caller's callback each row of the runs' logs, once."""

    def __init__(self, study: Study, callback: Callable[[dict[str, Any]], object] | None) -> None:
        if not (callback is None or callable(callback)):
            raise TypeError(f"callback must be a function of one row, not {brief(callback)}")
        self._study, self._callback = study, callback
        self._counts = [len(run.state.history) for run in study.runs]

    def catch_up(self) -> None:
        for number, run in enumerate(self._study.runs):
            for row in run.state.history[self._counts[number] :]:
                self._counts[number] += 1
                if self._study.seeds:
                    swept = combinations(self._study.sweep)[run.combination]
                    row = row | {f"sweep/{name}": value for name, value in swept.items()}
                    row["seed"] = run.state.settings.seed
                if self._callback and not run.is_stopped:
                    answer = self._callback(dict(row))
                    run.is_stopped = answer is False or answer is np.False_


def _train_and_save(
    study: Study, training: Iterator[None], bar: ScoreBar, reports: _Reports
) -> dict[str, Any]:
    with deferred_interrupt() as interrupted:
        try:
            study.save()
            for _ in training:
                bar.show()
                reports.catch_up()
                if interrupted.is_set():
                    raise KeyboardInterrupt
                if time.monotonic() - study.saved_at > _SECONDS_BETWEEN_SAVES:
                    study.save()
        finally:
            summary = study.save()
    return summary


def _check_diverged(study: Study) -> None:
    """In a sweep that is a result, so long as some combination is left."""
    failed = [run for run in study.runs if run.diverged]
    if {run.combination for run in failed} == {run.combination for run in study.runs}:
        raise NotFinite(
            f"training has diverged after {failed[0].state.steps:,} steps: {failed[0].diverged}. "
            f"The last good weights are in '{failed[0].folder.path}'; try a lower learning_rate"
        )


class _Claims:
    """Keeps other processes out of some folders, until the stack is closed."""

    def __init__(self, stack: ExitStack, folders: Iterable[RunFolder]) -> None:
        self._stack, self._held = stack, set[Path]()
        self.add(folders)

    def add(self, folders: Iterable[RunFolder]) -> None:
        for folder in folders:
            if folder.path not in self._held:
                self._stack.enter_context(folder.claim())
                self._held.add(folder.path)
