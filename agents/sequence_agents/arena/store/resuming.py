"""What identifies a tournament, and whether a journal may be taken up or replaced."""

import dataclasses
import json
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

from sequence_agents.arena.plan import Plan
from sequence_agents.arena.stats.sprt import Sprt
from sequence_agents.arena.store.journal import Journal
from sequence_env import __version__
from sequence_env.errors import InputError
from sequence_env.variants import rules_to_dict


def describe(plan: Plan, sprt: Sprt | None) -> dict[str, Any]:
    """All that decides the games, as JSON gives it back."""
    settings = {
        "bots": [entrant.name for entrant in plan.entrants],
        "files": [
            sorted((Path(path).name, digest) for path, digest in entrant.digests.items())
            for entrant in plan.entrants
        ],
        "games": plan.games,
        "seed": plan.seed,
        "mixed": len(plan.fixtures[0].sides) > 1,
        "sprt": sprt and dataclasses.asdict(sprt),
        "move_timeout": plan.move_timeout,
        "rules": rules_to_dict(plan.rules),
    }
    return dict(json.loads(json.dumps(settings)))


def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("numpy", "numba", "scipy")}
    return {"sequence-env": __version__, "python": platform.python_version(), **libraries}


def take_up(
    journal: Journal, plan: Plan, settings: dict[str, Any], *, resume: bool, overwrite: bool
) -> int:
    """Make the journal this tournament's, and return how many games it holds already."""
    wanted = settings | {"keeps_moves": plan.keeps_moves, "version": __version__}
    finished = journal.games
    if finished and resume:
        _check_same(journal, wanted)
        return finished
    if finished and not overwrite:
        raise InputError(
            f"{journal.path} holds {finished:,} games of an unfinished tournament; "
            "pass --resume to finish it, or --overwrite to start again"
        )
    journal.start_afresh(wanted)
    return 0


def _check_same(journal: Journal, wanted: dict[str, Any]) -> None:
    found = journal.settings
    for key, value in wanted.items():
        if (earlier := found.get(key)) == value:
            continue
        if key == "files":
            pairs = zip(wanted["bots"], earlier or [], value, strict=False)
            changed = next(bot for bot, then, now in pairs if then != now)
            cause = f"the code or weights of {changed} have changed"
        elif key == "rules":
            changed = next(rule for rule in value if (earlier or {}).get(rule) != value[rule])
            cause = f"the rules differ in {changed!r}"
        elif key == "keeps_moves":
            cause = f"it was started {'with' if earlier else 'without'} records or arrays to save"
        else:
            cause = f"it was started with {key} {earlier}, not {value}"
        raise InputError(f"cannot resume {journal.path}: {cause}")
