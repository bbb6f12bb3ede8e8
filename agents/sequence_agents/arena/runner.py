"""Where the referees work, and what they have seen of the bots' files."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sequence_agents.arena.competitors import Competitor, find_competitors, team_of
from sequence_agents.arena.plan import Fixture, Plan, Terms
from sequence_agents.arena.played import Played
from sequence_agents.arena.referee.referee import Referee, Sightings, needs_a_process
from sequence_agents.bots.loading.entrant import Entrant
from sequence_agents.bots.loading.user_files import forget_files
from sequence_agents.outputs import PathLike
from sequence_agents.workers.job import Job, Pool
from sequence_agents.workers.pool import local_pool
from sequence_agents.workers.shipping import pack
from sequence_agents.workers.watching import Seen
from sequence_env.errors import InputError
from sequence_env.support.arguments import check_index

_MOST_WORKERS = 1024
_MANY_FILES = 1000  # A bot may write one for each move. Further ones are stored when play ends.


@dataclass(frozen=True)
class Venue:
    """The settings of `evaluate` that say where to play."""

    workers: int = 1
    cluster: str | None = None
    send: Sequence[PathLike] = ()

    def __post_init__(self) -> None:
        check_index("workers", self.workers, _MOST_WORKERS + 1)
        if self.cluster is not None and self.workers != 1:
            raise InputError(
                "choose workers or a cluster; a cluster uses all the workers that it has"
            )
        if self.send and self.cluster is None:
            raise InputError(
                "files are sent only to a cluster; local workers read them where they lie"
            )


class Runner:
    """Calls the methods of a `Referee` in a pool's workers. Nothing starts before `load`.

    Attributes:
        places: By which orders name the entrants.
        seen: Each entrant's files so far.
        other_rules: Of each one that has loaded.
    """

    pool: Pool

    def __init__(
        self,
        competitors: Iterable[Competitor],
        terms: Terms,
        venue: Venue,
        say: Callable[[str], None],
    ) -> None:
        self._entrants = tuple(dict.fromkeys(bot for one in competitors for bot in one.bots))
        self.places = {entrant: place for place, entrant in enumerate(self._entrants)}
        self.seen = defaultdict[Entrant, Seen](Seen.nothing)
        self.other_rules: dict[Entrant, str] = {}
        self._terms, self._venue, self._say = terms, venue, say
        self._job = Job.of(Referee, self._entrants, terms, True)
        self._opened, self._extra = contextlib.ExitStack(), list(venue.send)
        self._rehearsed: set[tuple[int, str]] = set()  # causes of faults, by entrant

    def load(self, known_files: Iterable[Path] = ()) -> dict[Entrant, InputError]:
        """Gives the error of each entrant that does not load. A cluster is sent `known_files`."""
        workers = self._venue.workers
        if self._venue.cluster is None or not self._entrants:
            is_harmless = not any(needs_a_process(one, self._terms) for one in self._entrants)
            if not self._entrants or (workers == 1 and is_harmless):
                workers = 0
            if workers == 0:
                forget_files()
            self._open(
                local_pool(replace(self._job, arguments=(self._terms, workers > 0)), workers)
            )
        else:
            self._extra += [path for path in known_files if path.is_file()]
            self._rehearse_first_games()
            self._connect()
        errors: dict[Entrant, InputError] = {}
        for found in self.map("load", [()] * max(workers, 1)):
            for entrant, loaded in zip(self._entrants, found, strict=True):
                if isinstance(loaded, InputError):
                    errors[entrant] = loaded
                else:
                    self.other_rules[entrant] = loaded.other_rules
        for error in errors.values() if self._venue.cluster else ():
            error.add_note("If a file is missing on the cluster, name it with --send.")
        return errors

    def collect(self) -> Iterator[tuple[Any, Any, bool]]:
        """As `Pool.collect`, and whether any bot was seen to use a further file."""
        for tag, (result, sightings) in self.pool.collect():
            yield tag, result, self._note(sightings)

    def map(self, method: str, calls: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        """The results, in order."""
        numbered, results, wanted = enumerate(calls), dict[int, Any](), 0
        while self.pool.unfinished:  # Play may have ended with pieces under way.
            list(self.collect())
        while True:
            room = max(self.pool.room - self.pool.unfinished - len(results), 0)
            for number, arguments in itertools.islice(numbered, room):
                self.pool.submit(number, method, *arguments)
            if not self.pool.unfinished:
                return
            results |= {number: result for number, result, _ in self.collect()}
            while wanted in results:
                yield results.pop(wanted)
                wanted += 1

    def send_missing(self, fixture: Fixture, bots: Sequence[int], played: Played) -> bool:
        """Whether a bot failed on the cluster for want of files. If so, play must start again."""
        for fault in played.faults if self._venue.cluster else ():
            cause = bots[fixture.seating(fault.game)[fault.seat]], fault.cause
            if fault.kind != "timeout" and cause not in self._rehearsed:
                if self._rehearse([(fixture, bots, range(fault.game, fault.game + 1))]):
                    self._connect()
                    return True
                self._rehearsed.add(cause)
        return False

    def close(self) -> None:
        self._opened.close()

    def _open(self, pool: Pool) -> None:
        self.pool = self._opened.enter_context(contextlib.closing(pool))

    def _connect(self) -> None:
        from sequence_agents.workers.cluster import ClusterPool  # Its imports are slow.

        self.close()
        parcel = pack(self._job, self.seen.values(), self._extra)
        self._open(ClusterPool(parcel, str(self._venue.cluster), self._say))

    def _rehearse_first_games(self) -> None:
        (rival,), games = find_competitors(["random"]), []
        for place, entrant in enumerate(self._entrants):
            if not entrant.is_built_in:
                fixture = Plan(self._terms, 0, [team_of([entrant]), rival]).match(0, 1, "", 0)
                games.append((fixture, (place, len(self._entrants)), range(1)))
        self._rehearse(games, *rival.bots)

    def _rehearse(self, games: Sequence[tuple[Any, ...]], *more: Entrant) -> bool:
        """Play on this machine, only to see the bots' files. Says whether it saw further ones."""
        before = sum(len(seen.read) + len(seen.folders) for seen in self.seen.values())
        with contextlib.closing(
            local_pool(replace(self._job, entrants=self._entrants + more), 1)
        ) as pool:
            for order in games:
                with contextlib.suppress(InputError):  # It may need what only the cluster has.
                    self._note(pool.call("play", *order)[1])
        return sum(len(seen.read) + len(seen.folders) for seen in self.seen.values()) > before

    def _note(self, sightings: Sightings) -> bool:
        """Returns whether there is news that should be stored at once."""
        has_news = False
        for place, seen in sightings.items():
            if place < len(self._entrants):
                # A cluster's own files cannot be checked here.
                for name in [name for name in seen.read if self._is_foreign(name)]:
                    del seen.read[name]
                (known := self.seen[self._entrants[place]]).add(seen)
                has_news |= bool(seen.read or (seen.written and len(known.written) < _MANY_FILES))
        return has_news

    def _is_foreign(self, name: str) -> bool:
        return self._venue.cluster is not None and not Path(name).exists()
