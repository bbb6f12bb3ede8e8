"""Whether a journal may be taken up or replaced, and whether a tournament has finished already."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sequence_agents.arena.competitors import Competitor
from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import Played
from sequence_agents.arena.result import Result
from sequence_agents.arena.store.journal import Journal, within_fixture
from sequence_agents.arena.store.results import load_result
from sequence_env import Rules, __version__
from sequence_env.errors import InputError
from sequence_env.variants import rules_from_dict

_FROZEN = ("random", "greedy", "ppo")  # They play alike in every release.
_GAMES_REPLAYED = 4
_SWITCHES = {
    "keeps_moves": "records or arrays to save",
    "luck_value": "--remove-luck",
    "contest": "--contest",
    "cross_play": "--cross-play",
    "sprt": "--sprt",
    "precision": "--precision",
    "games": "--games",
}


@contextlib.contextmanager
def open_journal(path: Path | None) -> Iterator[Journal]:
    """The file stays only if it holds games and the block does not reach its end."""
    journal, is_spent = Journal(path), False
    try:
        yield journal
        is_spent = True
    except KeyboardInterrupt:
        if path is None:
            raise
        kept = f"{journal.games:,} finished games are kept; add --resume to go on."
        raise KeyboardInterrupt(kept) from None
    finally:
        with contextlib.suppress(OSError, InputError):
            is_spent = is_spent or not journal.games
        journal.close(delete=is_spent)


def take_up(
    journal: Journal,
    competitors: Sequence[Competitor],
    plan: Plan,
    settings: dict[str, Any],
    replay: Callable[[int], Played],
    *,
    resume: bool,
    overwrite: bool,
) -> None:
    """Make the journal this tournament's, with its games if they are to be resumed."""
    wanted = settings | {"keeps_moves": plan.keeps_moves}
    if journal.path is not None:
        wanted["fingerprints"] = [competitor.fingerprints(plan.rules) for competitor in competitors]
    finished = journal.games
    if finished and resume:
        if cause := difference(journal.settings, wanted):
            raise InputError(f"cannot resume {journal.path}: {cause}")
        if journal.is_old:
            _check_built_ins(journal, plan, replay)
            pieces = (within_fixture(plan, played) for played in journal.old_pieces())
            journal.upgrade(wanted, ((plan.fixtures[index].key, part) for index, part in pieces))
    elif finished and not overwrite:
        raise InputError(
            f"{journal.path} holds {finished:,} games of an unfinished tournament; "
            "pass --resume to finish it, or --overwrite to start again"
        )
    else:
        journal.start_afresh(wanted)


def earlier_result(outputs: Sequence[Path], json: Path | None) -> Result | None:
    """With nothing to resume, outputs may be replaced only if their JSON shows whose they are."""
    if not (existing := [path for path in outputs if path.exists()]):
        return None
    if json in existing:
        with contextlib.suppress(InputError):
            return load_result(json)
    raise InputError(
        f"there is nothing to resume, and {existing[0]} exists; leave out --resume to replace it"
    )


def is_final(
    earlier: Result,
    competitors: Sequence[Competitor],
    settings: dict[str, Any],
    outputs: list[Path],
) -> bool:
    """Whether playing again would add nothing. Raises if it would replace another result."""
    cause = difference(earlier.settings, settings)
    if not cause and all(path.exists() for path in outputs):
        # A result does not say what the caller's own objects were, nor what a release changed.
        is_named = all(bot.recipe for competitor in competitors for bot in competitor.members)
        if is_named and earlier.versions["sequence-env"] == __version__:
            return True
    if not cause and ("minutes" in settings or "minutes" in earlier.settings):
        cause = "it was played against the clock"
    if cause:
        raise InputError(
            f"there is nothing to resume, and {outputs[0]} holds another result: {cause}; "
            "leave out --resume to replace it"
        )
    return False


def difference(found: dict[str, Any], wanted: dict[str, Any]) -> str | None:
    """Why games played with the `found` settings are not the `wanted` ones, if they are not."""
    # The moves come last, as other settings decide whether they are kept.
    for key in sorted(wanted | found, key=lambda key: key == "keeps_moves"):
        earlier, value = found.get(key), wanted.get(key)
        if earlier == value or key in ("minutes", "version"):
            continue
        if key in ("files", "fingerprints"):
            # Format 1 has no fingerprints, and listed fewer of a bot's files.
            for bot, then, now in zip(wanted["bots"], earlier or [], value or [], strict=False):
                if not all(item in now for item in then):
                    return f"the code, weights or data of {bot} have changed"
        elif key == "rules":
            if rule := differing_rule(rules_from_dict(found[key]), rules_from_dict(wanted[key])):
                return f"the rules differ in {rule!r}"
        elif key == "luck_value" and earlier and value:
            return "its luck was judged by another value"
        elif key in _SWITCHES and not (earlier and value):
            return f"it was started {'with' if earlier else 'without'} {_SWITCHES[key]}"
        else:
            return f"it was started with {key} {earlier}, not {value}"
    return None


def differing_rule(one: Rules, other: Rules) -> str | None:
    names = (field.name for field in dataclasses.fields(Rules))
    return next((name for name in names if getattr(one, name) != getattr(other, name)), None)


def _check_built_ins(journal: Journal, plan: Plan, replay: Callable[[int], Played]) -> None:
    """Format 1 does not say how its built-in bots played, so a few of their games are replayed."""
    for index, pieces in itertools.groupby(journal.old_pieces(), lambda p: p.first // plan.games):
        bots = (plan.entrants[entrant] for entrant in plan.fixtures[index].owners)
        built_in = (bot for bot in bots if bot.recipe and bot.is_built_in)
        if moving := [bot.name for bot in built_in if bot.name not in _FROZEN]:
            stored = (
                (game, outcome)
                for played in pieces
                for game, outcome in zip(played.games, played.outcomes, strict=True)
            )
            for game, outcome in itertools.islice(stored, _GAMES_REPLAYED):
                if replay(game).outcomes[0] != outcome:
                    raise InputError(
                        f"cannot resume {journal.path}: game {game} now ends otherwise, so "
                        f"{' or '.join(moving)} may have changed since the release that began it"
                    )
