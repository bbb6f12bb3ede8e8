"""What a tournament found. `Result.to_json` writes these classes field by field."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

FORMAT, VERSION = "sequence-env tournament", 1
Interval = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Adjusted:
    """A score with the luck of the cards taken out. It estimates what the plain score does.

    Attributes:
        score: The mean of each game's score less its luck. It can lie outside 0 to 1.
        ci95: Its 95% interval.
        worth: How many plain games one of these is worth. None if every deal scored alike.
    """

    score: float
    ci95: Interval
    worth: float | None


@dataclass(frozen=True, kw_only=True)
class Standing:
    """How one side did.

    Attributes:
        bots: The names of a match's two entrants, or of a team at a mixed table.
        entrants: Their places in `Result.settings["bots"]`, where a name may repeat.
        games: How many were played.
        wins: Games won, by play or by another's forfeit.
        draws: Games that nobody won, truncated ones included.
        losses: The rest.
        forfeits: By each of `bots`.
        score: The mean of 1 for a win and `Result.par` for a draw.
        ci95: The score's 95% interval.
        shared_wins: Those of `wins` where a third team shared the point of a forfeit.
        deal_scores: Each mean score of a deal, and how many deals had it.
        pairing_saves: The share of games that unpaired deals would have wasted. None if all games
            scored alike, and in a contest.
        adjusted: With `remove_luck` only.
    """

    bots: list[str]
    entrants: list[int]
    games: int
    wins: int
    draws: int
    losses: int
    forfeits: list[int]
    score: float
    ci95: Interval
    shared_wins: int
    deal_scores: list[tuple[float, int]]
    pairing_saves: float | None
    adjusted: Adjusted | None = None

    @property
    def estimate(self) -> Standing | Adjusted:
        """What has the `score` and `ci95` to judge by: `adjusted` if there is one, else itself."""
        return self.adjusted or self


@dataclass(frozen=True, kw_only=True)
class Course:
    """How the games of a match or a table went, whoever won them.

    Attributes:
        games: How many were played.
        deals: On how many deals.
        first_game: The number of its first game, which is also its place among the records.
        seatings: Each rotation's entrants, by seat.
        draws: Games that nobody won.
        truncations: Those of the draws that reached the limit of turns.
        mean_turns: The length of a game.
        first_seat_score: Of the team that moves first. Its advantage is this less par.
        first_seat_ci95: That score's 95% interval.
        first_lengths: The moves of its first few games, by which `resume` checks that the bots
            still play them. None where a time-out ended one.
    """

    games: int
    deals: int
    first_game: int
    seatings: list[list[int]]
    draws: int
    truncations: int
    mean_turns: float
    first_seat_score: float
    first_seat_ci95: Interval
    first_lengths: list[int | None] = field(default_factory=list, compare=False)


@dataclass(frozen=True, kw_only=True)
class Match(Course, Standing):
    """A `Course` and a `Standing`, seen from the first of its two entrants."""


@dataclass(frozen=True, kw_only=True)
class MixedTable(Course):
    """A `Course` with every entrant at one table.

    Attributes:
        teams: How each team did.
    """

    teams: list[Standing]


@dataclass(frozen=True, kw_only=True)
class Rating:
    """An entrant's strength, from all the matches.

    Attributes:
        bot: Its name.
        entrant: Its place in `Result.settings["bots"]`.
        elo: Its lead over the anchor.
        ci95: The lead's 95% interval. None: the games set no limit on that side.
        is_anchor: Whether this is the entrant that stands at 0.
    """

    bot: str
    entrant: int
    elo: float
    ci95: tuple[float | None, float | None]
    is_anchor: bool


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """Of the sequential test, whose settings are in `Result.settings`.

    Attributes:
        decision: "H1", "H0" or "undecided".
        llr: The log-likelihood ratio at the last look.
        bounds: Where it accepts H0, and where H1.
    """

    decision: str
    llr: float
    bounds: Interval


@dataclass(frozen=True, kw_only=True)
class Cause:
    """Of one or more forfeits, told by the first.

    Attributes:
        bot: Who forfeited. In a team `A+B`, the member.
        entrant: The place in `Result.settings["bots"]` that it played for.
        kind: "error", "illegal", "timeout" or "crash".
        forfeits: How many had this cause.
        first_game: The number of the first.
        message: What the bot did.
        traceback: Where, if that is known.
    """

    bot: str
    entrant: int
    kind: str
    forfeits: int
    first_game: int
    message: str
    traceback: str


@dataclass(frozen=True, kw_only=True)
class Timing:
    """How long an entrant thought.

    Attributes:
        bot: Its name.
        moves: How many it made.
        seconds_per_move: None if it made none.
    """

    bot: str
    moves: int
    seconds_per_move: float | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Findings:
    """The fields of a `Result`, which explains them. The reports are made from these."""

    matches: list[Match]
    ratings: list[Rating]
    table: MixedTable | None
    sprt: Verdict | None
    faults: list[Cause]
    par: float
    settings: dict[str, Any]
    versions: dict[str, str]
    timing: list[Timing]
