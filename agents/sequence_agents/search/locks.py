"""The position after a choice of what locks."""

from sequence_env.core import api as core
from sequence_env.core.api import State, Table, kernel


@kernel
def after_lock(rules: Table, game: State, start: int, trial: State) -> None:
    """Make `trial` the game with the window from `start` locked, and the same seat to play again.

    No card is drawn and nobody replies, so the mover's view is enough to compare locks there.
    """
    core.copy_record(trial, game)
    core.claim_chosen(rules, trial, start)
    while trial.phase == core.LOCKING:  # a choice in a later direction
        core.claim_chosen(rules, trial, core.lowest(core.lock_choices(rules, trial)))
    core.refresh_legal(rules, trial)
