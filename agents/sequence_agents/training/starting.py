"""Deciding which runs to train and what each starts from. Nothing is written here."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sequence_agents.bots.loading.arguments import split_name
from sequence_agents.network.matrix import has_house_tokens, resized
from sequence_agents.network.weights import check_fit, load_weights, rule_differences
from sequence_agents.training.checkpoint import Checkpoint
from sequence_agents.training.folder import RunFolder
from sequence_agents.training.learner import default_options
from sequence_agents.training.named_code import NamedCode
from sequence_agents.training.settings import (
    ADJUSTABLE,
    SETTINGS,
    Settings,
    join_policy,
    merge_settings,
)
from sequence_agents.training.study import Run, Study
from sequence_agents.training.sweep import (
    OPTION,
    RULE,
    RULES,
    check_sweep,
    combinations,
    combine,
    combine_rules,
)
from sequence_env import Rules, load_rules
from sequence_env.errors import InputError, suggest
from sequence_env.variants import rules_from_dict

_MOST_RUNS = 400  # each keeps a file open, and its state in memory


def check_folder(folder: RunFolder, *, resume: bool, overwrite: bool) -> None:
    """Refuse to touch what is in the folder unasked, or to resume what is not."""
    if resume and overwrite:
        raise InputError("give --resume or --overwrite, not both")
    if (folder.is_empty and not resume) or overwrite:
        return
    held = "runs" if folder.index() else "a run" if folder.has_run else None
    if resume and not held:
        raise InputError(f"there is no run to resume in '{folder.path}'")
    if not resume:
        ways = "--resume to go on with it, or --overwrite" if held else "--overwrite"
        fault = f"already holds {held}" if held else "is not empty"
        raise InputError(f"'{folder.path}' {fault}; choose another --out, or add {ways}")


def plan_study(
    top: RunFolder,
    rules: Rules | None,
    given: Mapping[str, Any],
    count: int | None,
    sweep: Mapping[str, list[Any]],
    code: NamedCode,
    *,
    resume: bool,
) -> Study:
    """One run in the folder itself, or else `count` seeds of each combination in folders in it."""
    index = top.index() if resume else {}
    if not (rules or resume) and given.get("steps") == 0 and "start_from" in given:
        rules = load_weights(given["start_from"]).rules
    if not (count or sweep or index):
        state = _carry_on(top, rules, given, code) if resume else _begin(rules, given, code)
        return Study(top, [Run(top, state)])
    if resume and not index:
        raise InputError(f"'{top.path}' holds a single run; resume it without --seeds or --sweep")
    seeds, sweep = _choose_seeds(top, index, given, count), _choose_sweep(top, index, given, sweep)
    if (total := len(seeds) * math.prod(map(len, sweep.values()))) > _MOST_RUNS:
        raise InputError(f"that makes {total:,} runs, and a folder takes at most {_MOST_RUNS}")
    base, runs = merge_settings(index.get("settings", {}), given), list[Run]()
    base_rules = rules_from_dict(index["rules"]) if "rules" in index else rules
    if rules and base_rules:
        _check_same_rules(top, base_rules, rules)
    for name, combination in combinations(sweep).items():
        like = combine(base, combination)
        if resume and runs and sweep.keys().isdisjoint(("policy", "algorithm")):
            # An added value is compared on the others' settings, even if the defaults have changed.
            like = combine(runs[0].state.settings.as_dict(), combination)
        for seed in seeds:
            folder = RunFolder(top.path / name / f"seed-{seed}")
            if resume and (folder.has_run or not (runs or "rules" in index)):
                check_folder(folder, resume=True, overwrite=False)
                state = _carry_on(folder, None, {**given, "seed": seed}, code)
                like, base_rules = state.settings.as_dict(), base_rules or state.rules
            else:
                base_rules = base_rules or load_rules("classic")
                own_rules = combine_rules(base_rules, combination)
                state = _begin(own_rules, like | {"seed": seed}, code, swept=combination)
            runs.append(Run(folder, state, name))
    return Study(top, runs, seeds, sweep, base, base_rules)


def _choose_seeds(
    top: RunFolder, index: Mapping[str, Any], given: Mapping[str, Any], count: int | None
) -> range:
    saved = index.get("seeds", [])
    first = given.get("seed", saved[0] if saved else 0)
    if saved and (first != saved[0] or (count or len(saved)) < len(saved)):
        raise InputError(
            f"the runs in '{top.path}' have the seeds {saved}; resuming can only add more"
        )
    return range(first, first + min(count or len(saved) or 1, 10**9))


def _choose_sweep(
    top: RunFolder, index: Mapping[str, Any], given: Mapping[str, Any], sweep: Mapping[str, Any]
) -> dict[str, list[Any]]:
    chosen = check_sweep(index.get("sweep", {})) if index else dict(sweep)
    if sweep and (
        sweep.keys() != chosen.keys()
        or any(value not in sweep[name] for name in chosen for value in chosen[name])
    ):
        raise InputError(
            f"the runs in '{top.path}' sweep {chosen or 'nothing'}; resuming can only add values"
        )
    chosen = {
        name: old + [v for v in sweep.get(name, []) if v not in old] for name, old in chosen.items()
    }
    for name in chosen.keys() & given.keys():
        raise InputError(f"{name} is both given and swept; leave one out")
    return chosen


def _begin(
    rules: Rules | None, given: Mapping[str, Any], code: NamedCode, swept: Mapping[str, Any] = {}
) -> Checkpoint:
    rules, settings = rules or load_rules("classic"), Settings(**given)
    if settings.partner and rules.players == rules.teams:
        raise InputError(
            f"{rules!r} has no team-mates for a partner to play; add --players 4 --teams 2, say"
        )
    code.find_all(settings)
    typed = split_name(settings.policy)[1]
    try:
        options = default_options(settings, code, typed)
    except InputError as error:
        for name in swept.keys() - SETTINGS.keys():  # It may be a slip for one of the trainer's.
            if f"no setting {name!r}" in str(error) and not name.startswith(OPTION):
                hint = suggest(name, [*SETTINGS, *(RULE + key for key in RULES)])
                raise InputError(f"{error}\nNor has the trainer; {hint}") from None
        raise
    if not (source := settings.start_from):
        return Checkpoint(rules, settings, options | typed)
    weights = load_weights(source)
    if weights.policy != settings.network and not (weights.needs_class and ":" in settings.network):
        raise InputError(
            f"'{source}' is a network of kind {weights.policy}, not {settings.network}; name that "
            "with --policy"
        )
    other_rules = check_fit(weights, rules, source)
    for name in options.keys() & weights.options.keys():
        if weights.needs_class or name == "width":  # A built-in's others say how to train it.
            options[name] = weights.options[name]
    is_window = weights.policy == "window"
    tensors = resized(weights.tensors, has_house_tokens(rules)) if is_window else weights.tensors
    return Checkpoint(rules, settings, options | typed, latest=tensors, other_rules=other_rules)


def _check_same_rules(folder: RunFolder, saved: Rules, given: Rules) -> None:
    if given != saved:
        detail = "; ".join(rule_differences(saved, given).values())
        raise InputError(
            f"the run in '{folder.path}' has other rules, {saved!r} {detail}".rstrip()
            + "; to resume it, leave the rules out"
        )


def _carry_on(
    folder: RunFolder, rules: Rules | None, given: Mapping[str, Any], code: NamedCode
) -> Checkpoint:
    """The saved run. Only the budget, the hardware and where its class lies may change."""
    state = folder.load()
    _check_same_rules(folder, state.rules, rules or state.rules)
    saved = state.settings.as_dict()
    network, typed = split_name(given.get("policy", saved["policy"]))
    is_same_class = network.rpartition(":")[2] == state.settings.network.rpartition(":")[2]
    if is_same_class and typed.items() <= state.options.items():
        saved["policy"] = join_policy(network, split_name(saved["policy"])[1])
        given = {**given, "policy": saved["policy"]}
    for name, wanted in given.items():
        is_open = name in ADJUSTABLE or (name, wanted) == ("algorithm", "auto")
        if not is_open and wanted != saved.get(name):
            raise InputError(
                f"the run in '{folder.path}' has {name} = {saved.get(name)!r}, not {wanted!r}; "
                f"only {', '.join(ADJUSTABLE)} can change on resuming"
            )
    changes = {name: value for name, value in given.items() if name in ADJUSTABLE}
    state = replace(state, settings=Settings(**merge_settings(saved, changes)))
    if changes.keys() & {"steps", "minutes"}:
        state = replace(state, scored_marks=min(state.scored_marks, state.marks_due))
    try:
        code.find_all(state.settings)
    except InputError as error:
        hint = f"Resume '{folder.path}' from where it began, or give its policy again"
        raise InputError(f"{error}. {hint}" if ":" in network else str(error)) from error
    return state


def check_spared(code: NamedCode, config: Path | None, doomed: list[RunFolder]) -> None:
    """Refuse to overwrite the user's files, or the weights of a bot that the run needs."""
    files = {file.resolve() for folder in doomed for file in folder.files}
    if config and config.resolve() in files:
        raise InputError(
            f"--overwrite would delete the settings in '{config}'; rename that file, or choose "
            "another --out"
        )
    for folder in doomed:
        folder.check_erasable()
    for entrant in code.entrants.values():
        if not files.isdisjoint(Path(path).resolve() for path in entrant.named_paths):
            raise InputError(
                f"the run is to play with {entrant.name}, whose weights --overwrite would delete; "
                "choose another --out, or play a copy of them"
            )
