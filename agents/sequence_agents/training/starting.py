"""Deciding what a run starts from, and refusing before any work what cannot be done."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sequence_agents import make_bot
from sequence_agents.network.weights import check_fit, load_weights, rule_differences
from sequence_agents.training.checkpoint import Checkpoint
from sequence_agents.training.folder import RunFolder
from sequence_agents.training.settings import ADJUSTABLE, Settings, merge_settings
from sequence_env import Rules, load_rules
from sequence_env.errors import InputError


def check_folder(folder: RunFolder, *, resume: bool, overwrite: bool) -> None:
    if resume and overwrite:
        raise InputError("give --resume or --overwrite, not both")
    if resume and not folder.has_run:
        raise InputError(f"there is no run to resume in '{folder.path}'")
    if not folder.is_empty and not (resume or overwrite):
        ways = "--resume to go on with it, or --overwrite" if folder.has_run else "--overwrite"
        held = "already holds a run" if folder.has_run else "is not empty"
        raise InputError(f"'{folder.path}' {held}; choose another --out, or add {ways}")


def begin(rules: Rules | None, given: Mapping[str, Any]) -> Checkpoint:
    state = Checkpoint(rules or load_rules("classic"), Settings(**given))
    if source := state.settings.start_from:
        weights = load_weights(source)
        if weights.policy != state.settings.policy:
            raise InputError(
                f"'{source}' is a network of kind {weights.policy}, not {state.settings.policy}"
            )
        if weights.policy != "window":  # which alone can carry over to other rules
            check_fit(weights, state.rules, source)
        state.latest = weights.tensors
    _check_opponent(state)
    return state


def carry_on(folder: RunFolder, rules: Rules | None, given: Mapping[str, Any]) -> Checkpoint:
    """The saved run. Of what is given, only the budget and the hardware may differ from it."""
    state = folder.load()
    if rules is not None and rules != state.rules:
        detail = "; ".join(rule_differences(state.rules, rules).values())
        raise InputError(
            f"the run in '{folder.path}' has other rules, {state.rules!r} {detail}".rstrip()
            + "; to resume it, leave the rules out"
        )
    settings = Settings(**merge_settings(state.settings.as_dict(), given))
    for name in given:
        saved, wanted = getattr(state.settings, name), getattr(settings, name)
        if name not in ADJUSTABLE and saved != wanted:
            raise InputError(
                f"the run in '{folder.path}' has {name} = {saved!r}, not {wanted!r}; "
                f"only {', '.join(ADJUSTABLE)} can change on resuming"
            )
    if (settings.steps, settings.minutes) != (state.settings.steps, state.settings.minutes):
        state = replace(state, settings=settings)
        marks = int(state.progress * settings.evaluations)
        state.scored_marks = min(state.scored_marks, marks)
    state.settings = settings
    _check_opponent(state)
    return state


def _check_opponent(state: Checkpoint) -> None:
    if state.settings.opponent:
        make_bot(state.settings.opponent, state.rules)
