"""What a result says of its origin, and reading a result back."""

import dataclasses
import json
import os
import platform
from collections.abc import Sequence
from importlib import metadata
from typing import Any

from sequence_agents.arena.competitors import Competitor
from sequence_agents.arena.goal import Goal
from sequence_agents.arena.plan import Plan
from sequence_agents.arena.result import FORMAT, VERSION, Result, Standing
from sequence_agents.arena.store.documents import read_document
from sequence_env import __version__
from sequence_env.errors import InputError, RulesError
from sequence_env.support.files import user_path
from sequence_env.variants import rules_from_dict, rules_to_dict


def load_result(path: str | os.PathLike[str]) -> Result:
    """Read the JSON that `evaluate` wrote, in this release or an earlier one.

    Args:
        path: The file.

    Returns:
        The result, which prints and gives its CSV and HTML as when it was new.

    Raises:
        InputError: The file is no result, is damaged, or is of a later format.
        OSError: It cannot be read.

    Example:
        >>> from sequence_agents.arena import evaluate
        >>> played = evaluate(["greedy", "random"], "kids", games=20, json="result.json")
        >>> load_result("result.json") == played
        True
    """
    result = read_document(user_path(path), Result, FORMAT, VERSION)
    try:
        rules_from_dict(result.settings.get("rules", {}))
    except RulesError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if not _is_whole(result):
        raise InputError(f"{path} is damaged: its settings do not fit its matches")
    return result


def describe(
    competitors: Sequence[Competitor], plan: Plan, goal: Goal, **more: Any
) -> dict[str, Any]:
    """All that decides the games, as JSON gives it back. Options that are off are left out."""
    settings = {
        "bots": [competitor.name for competitor in competitors],
        "files": [competitor.files for competitor in competitors],
        "games": goal.games and goal.deals(plan.rotations) * plan.rotations,
        "seed": plan.seed,
        "mixed": any(len(fixture.sides) > 1 for fixture in plan.fixtures),
        "sprt": goal.sprt and dataclasses.asdict(goal.sprt),
        "move_timeout": plan.move_timeout,
        "rules": rules_to_dict(plan.rules),
    }
    options = {
        "precision": goal.precision,
        "minutes": goal.minutes,
        "contest": plan.is_contest,
        "luck_value": plan.luck and plan.luck.digest,
    }
    settings |= {key: value for key, value in (options | more).items() if value}
    return dict(json.loads(json.dumps(settings)))


def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("numpy", "numba", "scipy")}
    return {"sequence-env": __version__, "python": platform.python_version(), **libraries}


def _is_whole(result: Result) -> bool:
    names = result.settings.get("bots")
    sides: list[Standing] = [*result.matches, *(result.table.teams if result.table else [])]
    places = [place for side in sides for place in side.entrants]
    places += [rating.entrant for rating in result.ratings]
    places += [cause.entrant for cause in result.faults]
    return (
        names == [timing.bot for timing in result.timing]
        and all(0 <= place < len(result.timing) for place in places)
        and {"seed", "sprt"} <= result.settings.keys()
        and "sequence-env" in result.versions
    )
