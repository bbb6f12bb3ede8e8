"""A tournament outside a league. Its journal lasts until its result is written."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from sequence_agents.arena.events.event import Event
from sequence_agents.arena.goal import GAMES, Goal
from sequence_agents.arena.identity import Claim, Entry, examine, home_of, stored_samples
from sequence_agents.arena.journal import Journal
from sequence_agents.arena.played import Played
from sequence_agents.arena.referee.replay import Sample, Verdict
from sequence_agents.arena.request import Request, describe, differing_rule
from sequence_agents.arena.result import Result, load_result
from sequence_agents.arena.runner import Runner
from sequence_agents.arena.saving import Outputs
from sequence_env import __version__
from sequence_env.errors import InputError
from sequence_env.support.arguments import check_index
from sequence_env.variants import rules_from_dict

_SWITCHES = {
    "keeps_moves": "records or arrays to save",
    "luck_value": "--remove-luck",
    "contest": "--contest",
    "cross_play": "--cross-play",
    "sprt": "--sprt",
    "precision": "--precision",
    "games": "--games",
}
_NOT_COMPARED = ("minutes", "version", "files", "fingerprints", "entries", "other_rules")


class OtherBots(InputError):
    """The journal holds games of these settings, but a bot has changed since."""


@contextlib.contextmanager
def open_single(
    request: Request,
    outputs: Outputs,
    path: Path | None,
    say: Callable[[str], None],
    *,
    resume: bool,
    overwrite: bool,
) -> Iterator[Event]:
    """The journal at `path` stays only if it holds games and the block does not reach its end."""
    journal, is_spent = Journal(path), False
    try:
        yield _Single(request, outputs, journal, say, resume=resume, overwrite=overwrite)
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


def earlier_result(outputs: Outputs) -> Result | None:
    """With nothing to resume, outputs may be replaced only if their JSON shows whose they are."""
    if not (existing := [path for path in outputs.paths if path.exists()]):
        return None
    if (json := outputs.files.get("json")) in existing:
        with contextlib.suppress(InputError):
            return load_result(json)
    raise InputError(
        f"there is nothing to resume, and {existing[0]} exists; leave out --resume to replace it"
    )


class _Single(Event):
    def __init__(
        self,
        request: Request,
        outputs: Outputs,
        journal: Journal,
        say: Callable[[str], None],
        *,
        resume: bool,
        overwrite: bool,
    ) -> None:
        self.journal, self._outputs, self._say, self._resume = journal, outputs, say, resume
        self._is_begun = bool(journal.games) and (resume or not overwrite)
        self._earlier = earlier_result(outputs) if resume and not self._is_begun else None
        self._stored = journal.settings if self._is_begun else {}
        self._stored = self._earlier.settings if self._earlier else self._stored
        plan = request.plan(keeps_moves=outputs.need_moves)
        if resume and request.seed is None and request.wants_fresh_seed:
            plan = dataclasses.replace(plan, seed=self._stored.get("seed", plan.seed))
        self.plan, self.terms, self.candidates = plan, plan.terms, plan.competitors
        self.goal, self.fixtures = request.goal or Goal(GAMES), request.fixtures(plan)
        self.playable = {fixture.key for fixture in self.fixtures}
        self._games = self.goal.deals(self.fixtures[0].rotations) * self.fixtures[0].rotations
        for number in outputs.games:
            check_index("the game to save", number, self._games * len(self.fixtures))
        partners = request.cross_play and [competitor.name for competitor in request.named]
        self.settings = describe(plan, self.fixtures, self.goal, cross_play=partners)
        kept = {"keeps_moves": self.terms.keeps_moves} if self._is_begun else {}
        if self._stored and (cause := _difference(self._stored, self.settings | kept)):
            raise InputError(self._refusal(cause))
        self.entries = self._stored_entries()

    def admit(self, runner: Runner) -> None:
        pairs = list(zip(self.entries, self.candidates, strict=True))
        known = (home_of(one) / name for entry, one in pairs for name, _ in entry.files)
        for error in runner.load(known).values():
            raise error
        verdicts: list[Verdict] = ["same"] * len(pairs)
        if self._earlier:
            self._check_result(self._earlier, runner)
            self.entries = [Entry.of(one) for one in self.candidates]
        if self._is_begun:
            verdicts = self._take_up(runner)
        else:
            self.journal.start_afresh()
        for entry, one, verdict in zip(self.entries, self.candidates, verdicts, strict=True):
            entry.adopt(one, runner, verdict)
        self.save()
        if self._resume and not self.finished:
            games = self.journal.games
            self._say(f"Resuming after {games:,} games." if games else "Nothing to resume.")

    def save(self) -> None:
        more = {"keeps_moves": self.terms.keeps_moves, "entries": msgspec.to_builtins(self.entries)}
        self.journal.save_settings(self.settings | more)

    def _stored_entries(self) -> list[Entry]:
        try:
            if "entries" in self._stored:
                return msgspec.convert(self._stored["entries"], list[Entry])
            files = self._stored.get("files") or [[]] * len(self.candidates)
            return [Entry.of(*pair) for pair in zip(self.candidates, files, strict=True)]
        except (ValueError, TypeError, msgspec.ValidationError) as error:
            raise InputError(self._refusal(f"it is damaged ({error})")) from None

    def _take_up(self, runner: Runner) -> list[Verdict]:
        """A refusal leaves the journal as it was, for the release that began it."""
        with contextlib.closing(Journal(None)) as copy:
            if is_old := self.journal.is_old:
                copy.start_afresh(map(self._renumbered, self.journal.old_pieces()))
            source, claims = copy if is_old else self.journal, []
            for own, entry in enumerate(self.entries):
                fixtures = [(fixture, own) for fixture in self.fixtures if own in fixture.owners]
                samples = stored_samples(entry, fixtures, self.candidates, source, runner)
                claims.append(Claim(entry, self.candidates[own], samples))
            verdicts = self._check(claims, runner)
            if not self._resume:
                raise InputError(self._refusal(""))
            if is_old:
                self.journal.start_afresh(copy.pieces())
        return verdicts

    def _renumbered(self, played: Played) -> tuple[str, Played]:
        """Format 1 numbered games through the whole tournament, and timed every bot in each."""
        fixture = self.fixtures[played.first // self._games]
        return fixture.key, played._replace(
            first=played.first % self._games,
            faults=[fault._replace(game=fault.game % self._games) for fault in played.faults],
            thinking=[played.thinking[rival] for rival in fixture.owners],
            moves=[played.moves[rival] for rival in fixture.owners],
        )

    def _check_result(self, earlier: Result, runner: Runner) -> None:
        """It stands if playing again would add nothing, and else may be replaced by its like."""
        played: list[Any] = [*earlier.matches, earlier.table]
        courses = list(zip(self.fixtures, played, strict=False))
        claims = []
        for own, entry in enumerate(self.entries):
            fixture, course = next(pair for pair in courses if own in pair[0].owners)
            bots = tuple(runner.places[bot] for bot in fixture.members(self.candidates))
            lengths = enumerate(course.first_lengths if course else [])
            samples = [
                Sample(fixture, game, bots, [n], False) for game, n in lengths if n is not None
            ]
            claims.append(Claim(entry, self.candidates[own], samples))
        self._check(claims, runner)
        # A result does not say what the caller's own objects were.
        is_known = all(claim.samples and claim.competitor.is_named for claim in claims)
        is_whole = all(path.exists() for path in self._outputs.paths)
        if is_known and is_whole and earlier.versions["sequence-env"] == __version__:
            self.finished = earlier
            self._say(
                f"This tournament has finished, and {self._outputs.paths[0]} holds its result."
            )
        elif "minutes" in self.settings | earlier.settings:
            raise InputError(self._refusal("it was played against the clock"))

    def _check(self, claims: list[Claim], runner: Runner) -> list[Verdict]:
        verdicts: list[Any] = examine(claims, runner)
        for error in (verdict for verdict in verdicts if isinstance(verdict, InputError)):
            raise InputError(self._refusal(str(error)))
        changed = [c.entry.name for c, v in zip(claims, verdicts, strict=True) if v == "changed"]
        if changed:
            cause = f"the code, weights or data of {' or '.join(changed)} have changed"
            raise OtherBots(self._refusal(cause))
        return verdicts

    def _refusal(self, cause: str) -> str:
        if self._earlier:
            return (
                f"there is nothing to resume, and {self._outputs.paths[0]} holds another result: "
                f"{cause}; leave out --resume to replace it"
            )
        if self._resume:
            return f"cannot resume {self.journal.path}: {cause}"
        return (
            f"{self.journal.path} holds {self.journal.games:,} games of an unfinished tournament; "
            "pass --resume to finish it, or --overwrite to start again"
        )


def _difference(found: dict[str, Any], wanted: dict[str, Any]) -> str | None:
    """Why games played with the `found` settings are not the `wanted` ones, if they are not."""
    # The moves come last, as other settings decide whether they are kept.
    for key in sorted(wanted | found, key=lambda key: key == "keeps_moves"):
        earlier, value = found.get(key), wanted.get(key)
        if earlier == value or key in _NOT_COMPARED:
            continue
        if key == "rules":
            if rule := differing_rule(rules_from_dict(found[key]), rules_from_dict(wanted[key])):
                return f"the rules differ in {rule!r}"
        elif key == "luck_value" and earlier and value:
            return "its luck was judged by another value"
        elif key in _SWITCHES and not (earlier and value):
            return f"it was started {'with' if earlier else 'without'} {_SWITCHES[key]}"
        else:
            return f"it was started with {key} {earlier}, not {value}"
    return None
