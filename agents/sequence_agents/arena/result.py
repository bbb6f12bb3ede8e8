"""What a tournament found. `Result.to_json` writes these classes field by field."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass
from typing import Any

FORMAT, VERSION = "sequence-env tournament", 1
Interval = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Standing:
    """How one side did."""

    bots: list[str]
    entrants: list[int]  # their places among the bots as named, which may repeat a name
    games: int
    wins: int
    draws: int  # truncated games included
    losses: int
    forfeits: list[int]  # by each of `bots`
    score: float
    ci95: Interval
    shared_wins: int  # those of `wins` where a third team shared the point of a forfeit
    deal_scores: list[tuple[float, int]]  # each mean score of a deal, and how many deals had it
    pairing_saves: float | None  # the share of games that unpaired deals would have wasted


@dataclass(frozen=True, kw_only=True)
class Course:
    """How the games of a match or a table went, whoever won them."""

    games: int
    deals: int
    first_game: int  # the number of its first game
    seatings: list[list[int]]  # each rotation's entrants, by seat
    draws: int
    truncations: int
    mean_turns: float
    first_seat_score: float  # of the team that moves first; its advantage is this less par
    first_seat_ci95: Interval


@dataclass(frozen=True, kw_only=True)
class Match(Course, Standing):
    """Seen from the first of its two bots."""


@dataclass(frozen=True, kw_only=True)
class MixedTable(Course):
    teams: list[Standing]


@dataclass(frozen=True, kw_only=True)
class Rating:
    bot: str
    entrant: int
    elo: float
    ci95: tuple[float | None, float | None]  # None: the games set no limit on that side
    is_anchor: bool


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """Of the sequential test, whose settings are in `Result.settings`."""

    decision: str  # "H1", "H0" or "undecided"
    llr: float
    bounds: Interval


@dataclass(frozen=True, kw_only=True)
class Cause:
    """Of one or more forfeits, told by the first."""

    bot: str
    entrant: int
    kind: str  # "error", "illegal", "timeout" or "crash"
    forfeits: int
    first_game: int
    message: str
    traceback: str


@dataclass(frozen=True, kw_only=True)
class Timing:
    bot: str
    moves: int
    seconds_per_move: float | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """Only `timing` and time-outs can differ between two runs with the same settings."""

    matches: list[Match]
    ratings: list[Rating]  # the strongest first
    table: MixedTable | None
    sprt: Verdict | None
    faults: list[Cause]
    par: float
    settings: dict[str, Any]
    versions: dict[str, str]
    timing: list[Timing]

    def __repr__(self) -> str:
        from sequence_agents.arena.reports.text import as_text

        return as_text(self)

    def to_json(self) -> str:
        document = {"format": FORMAT, "version": VERSION, **dataclasses.asdict(self)}
        return json.dumps(document, indent=2, allow_nan=False) + "\n"

    def to_csv(self) -> str:
        """One row for each match, or for each team of a mixed table."""
        from sequence_agents.arena.reports.spreadsheet import as_csv

        return as_csv(self)

    def to_html(self) -> str:
        """A report that needs no other file and no network."""
        from sequence_agents.arena.reports.html_page import as_html

        return as_html(self)
