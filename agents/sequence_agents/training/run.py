"""Training one run in this process, saving as it goes."""

import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from sequence_agents.training import starting
from sequence_agents.training.checkpoint import Checkpoint
from sequence_agents.training.folder import RunFolder, summarise
from sequence_agents.training.settings import check_names
from sequence_env import Rules
from sequence_env.variants.rules import check_rules

_SECONDS_BETWEEN_SAVES = 10


def train(
    rules: Rules | None,
    out: str | os.PathLike[str],
    *,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
    command: str | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train into the folder `out`, with any of `Settings`, and return what `run.json` holds.

    With `resume`, `rules` may be `None` and the settings left out. `command` goes on record.
    """
    check_names(settings)
    rules = None if rules is None else check_rules(rules)
    folder = RunFolder(Path(out).expanduser())
    starting.check_folder(folder, resume=resume, overwrite=overwrite)
    state = (
        starting.carry_on(folder, rules, settings) if resume else starting.begin(rules, settings)
    )
    # Only now torch, so that a mistake is refused without the seconds that it takes to import.
    from sequence_agents.training.learner import check_device
    from sequence_agents.training.trainer import Trainer

    check_device(state.settings.device)
    with folder.claim():
        starting.check_folder(folder, resume=resume, overwrite=overwrite)
        if not resume:
            folder.erase()
        state.commands += [command] if command else []
        folder.save(state)
        with ScoreBar([state], progress) as bar:
            trainer = Trainer(state)
            folder.save(state)
            with _deferred_interrupt() as interrupted:
                while not (state.is_finished or interrupted.is_set()):
                    save_at = time.monotonic() + _SECONDS_BETWEEN_SAVES
                    for _ in trainer.updates():
                        bar.show()
                        if interrupted.is_set() or time.monotonic() > save_at:
                            break
                    folder.save(state)
    if not state.is_finished:
        raise KeyboardInterrupt(f"The run is saved; go on with --out {out} --resume")
    return summarise(state)


class ScoreBar(tqdm):
    """The progress and the latest score of one run, or their means over several."""

    def __init__(self, states: Sequence[Checkpoint], visible: bool) -> None:
        self._states = states
        super().__init__(
            total=100,
            initial=self._percent(),
            desc="training",
            postfix="compiling",
            bar_format="{l_bar}{bar}| {elapsed}<{remaining}{postfix}",
            disable=not visible,
            mininterval=0.5,
            miniters=0,
            dynamic_ncols=True,
        )

    def _percent(self) -> float:
        return 100 * sum(state.progress for state in self._states) / len(self._states)

    def show(self) -> None:
        scores = [state.history[-1]["score"] for state in self._states if state.history]
        steps, against = sum(s.steps for s in self._states), self._states[0].settings.yardstick
        if scores and not self.disable:
            status = f"{steps:,} steps, {sum(scores) / len(scores):.1%} against {against}"
            self.set_postfix_str(status, refresh=False)
            self.n = self._percent()
            self.update(0)


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C sets the event, so that the update under way can finish. A second one raises."""
    event = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield event
        return

    def note(*_: Any) -> None:
        event.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, note)
    try:
        yield event
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
