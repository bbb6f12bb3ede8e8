"""What a league and a single tournament have in common."""

from collections.abc import Sequence
from typing import Any

from sequence_agents.arena.competitors import Competitor
from sequence_agents.arena.goal import Goal
from sequence_agents.arena.identity import Entry
from sequence_agents.arena.journal import Journal
from sequence_agents.arena.plan import Fixture, Plan, Terms
from sequence_agents.arena.result import Result
from sequence_agents.arena.runner import Runner


class Event:
    """A context manager, which holds the journal. `admit` sets the attributes from `plan` on.

    Attributes:
        candidates: All whose bots may be asked to play.
        entries: What is stored of each of the plan's competitors.
        playable: The keys of the fixtures that may be played. The others' stored games only count.
        finished: The result, if an earlier command left nothing to do.
    """

    terms: Terms
    journal: Journal
    candidates: Sequence[Competitor]
    plan: Plan
    goal: Goal
    entries: list[Entry]
    fixtures: list[Fixture]
    playable: set[str]
    settings: dict[str, Any]
    finished: Result | None = None

    def admit(self, runner: Runner) -> None:
        """Load the candidates, and find out which stored games are theirs."""
        raise NotImplementedError

    def conclude(self, runner: Runner) -> None:
        """After play that has ended well."""

    def save(self) -> None:
        """Store the entries. No game is stored before the files that it depends on."""
        raise NotImplementedError
