"""From the fixtures' counts to a result: numbering the games, rating the bots, merging faults."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_agents.arena.competitors import Competitor
from sequence_agents.arena.result import Adjusted, Cause, Match, Rating, Result, Timing, Verdict
from sequence_agents.arena.stats.ratings import Pairing, rate
from sequence_agents.arena.store.results import versions
from sequence_agents.arena.tally import Tally, first_games

_DEALS_AT_ONCE = 1024


def summarise(
    competitors: Sequence[Competitor], tallies: Sequence[Tally], settings: dict[str, Any]
) -> Result:
    tallies = [tally for tally in tallies if tally.deals]
    numbered = list(zip(tallies, first_games(tallies), strict=True))
    matches = [] if settings["mixed"] else [tally.match(first) for tally, first in numbered]
    test = tallies[0].test if tallies else None
    return Result(
        matches=matches,
        ratings=_ratings(competitors, tallies, matches) if matches else [],
        table=tallies[0].table() if settings["mixed"] else None,
        sprt=Verdict(decision=test.decision, llr=test.llr, bounds=test.settings.bounds)
        if test
        else None,
        faults=_faults(numbered),
        par=1 / settings["rules"]["teams"],
        settings=settings,
        versions=versions(),
        timing=_timing(competitors, tallies),
    )


def _faults(numbered: list[tuple[Tally, int]]) -> list[Cause]:
    merged: dict[tuple[int, str, str], Cause] = {}
    for tally, first in numbered:
        for (_, reason), cause in tally.causes.items():
            key = cause.entrant, cause.bot, reason
            if known := merged.get(key):
                merged[key] = dataclasses.replace(known, forfeits=known.forfeits + cause.forfeits)
            else:
                merged[key] = dataclasses.replace(cause, first_game=first + cause.first_game)
    return list(merged.values())


def _timing(competitors: Sequence[Competitor], tallies: Sequence[Tally]) -> list[Timing]:
    thinking, moves = np.zeros(len(competitors)), np.zeros(len(competitors), np.int64)
    for tally in tallies:
        np.add.at(thinking, tally.owners, tally.thinking)
        np.add.at(moves, tally.owners, tally.moves)
    return [
        Timing(bot=bot.name, moves=count, seconds_per_move=seconds / count if count else None)
        for bot, count, seconds in zip(competitors, moves.tolist(), thinking.tolist(), strict=True)
    ]


def _ratings(
    competitors: Sequence[Competitor], tallies: Sequence[Tally], matches: list[Match]
) -> list[Rating]:
    """The anchor is `greedy`, or else the last. Those that no matches link to it go unrated."""
    playing = sorted({entrant for match in matches for entrant in match.entrants})
    anchor = next((one for one in playing if _is_greedy(competitors[one])), playing[-1])
    linked = {anchor}
    for _ in playing:
        linked.update(*(match.entrants for match in matches if linked & set(match.entrants)))
    rated = sorted(linked)
    used = [(t, m) for t, m in zip(tallies, matches, strict=True) if m.entrants[0] in linked]
    pairings = [
        Pairing(rated.index(a), rated.index(b), basis.score, *basis.ci95)
        for (a, b), basis in ((match.entrants, _basis(match)) for _, match in used)
    ]
    # Without a circle of matches, a bot that meets the anchor is rated by that match alone.
    is_star = all(anchor in match.entrants for _, match in used)
    share_deals = len({tally.fixture.stream for tally, _ in used}) < len(used)
    found = rate(
        pairings,
        [match.games for _, match in used],
        tallies[0].plan.rules.teams,
        rated.index(anchor),
        _products(used) if share_deals and not is_star else None,
    )
    ratings = [
        Rating(
            bot=competitors[entrant].name,
            entrant=entrant,
            elo=elo,
            ci95=(low if math.isfinite(low) else None, high if math.isfinite(high) else None),
            is_anchor=entrant == anchor,
        )
        for entrant, (elo, low, high) in zip(rated, found, strict=True)
    ]
    return sorted(ratings, key=lambda rating: -rating.elo)


def _is_greedy(competitor: Competitor) -> bool:
    bot, *partners = competitor.members
    if bot.recipe is None:  # A league's bot that is not needed for play is known by name only.
        return not partners and bot.supplied is None and bot.name == "greedy"
    return not partners and bot.is_built_in and bot.recipe.name == "greedy"


def _basis(match: Match) -> Match | Adjusted:
    """The adjusted score, unless its interval reaches 0 or 1, where the Elo scale ends."""
    adjusted = match.adjusted
    return adjusted if adjusted and 0 < adjusted.ci95[0] <= adjusted.ci95[1] < 1 else match


def _products(used: list[tuple[Tally, Match]]) -> NDArray[np.float64]:
    """How alike the matches' scores are, deal by deal."""
    streams = [tally.deal_scores(adjusted=_basis(match) is not match) for tally, match in used]
    products = np.zeros((len(used), len(used)))
    for _ in range(0, max(tally.deals for tally, _ in used), _DEALS_AT_ONCE):
        block = np.zeros((len(used), _DEALS_AT_ONCE))
        for row, stream, (_, match) in zip(block, streams, used, strict=True):
            scores = np.fromiter(itertools.islice(stream, _DEALS_AT_ONCE), np.float64)
            row[: len(scores)] = scores - _basis(match).score
        products += block @ block.T
    return products
