"""From the fixtures' counts to a result: numbering the games, rating the bots, merging faults."""

import dataclasses
import itertools
import math
import platform
from collections.abc import Sequence
from importlib import metadata
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_agents.arena.competitors import Competitor
from sequence_agents.arena.findings import Adjusted, Cause, Match, Rating, Timing, Verdict
from sequence_agents.arena.result import Result
from sequence_agents.arena.stats.ratings import Pairing, rate
from sequence_agents.arena.tally import Tally, first_games
from sequence_env.support.software import software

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
        versions=_versions(),
        timing=_timing(competitors, tallies),
    )


def _versions() -> dict[str, str]:
    ours = software()
    found = {"sequence-env": ours["version"], "commit": ours["commit"]}
    found["python"] = platform.python_version()
    found |= {name: metadata.version(name) for name in ("numpy", "numba", "scipy")}
    return {name: version for name, version in found.items() if version}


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
        np.add.at(thinking, list(tally.fixture.owners), tally.thinking)
        np.add.at(moves, list(tally.fixture.owners), tally.moves)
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
    linked, reached = set[int](), {anchor}
    while reached != linked:
        linked = reached
        reached = linked.union(*(m.entrants for m in matches if linked.intersection(m.entrants)))
    rated = {entrant: place for place, entrant in enumerate(sorted(linked))}
    used = [(t, m) for t, m in zip(tallies, matches, strict=True) if m.entrants[0] in linked]
    pairings = [
        Pairing(rated[a], rated[b], basis.score, *basis.ci95)
        for (a, b), basis in ((match.entrants, _basis(match)) for _, match in used)
    ]
    # Without a circle of matches, a bot that meets the anchor is rated by that match alone.
    is_star = all(anchor in match.entrants for _, match in used)
    share_deals = len({tally.fixture.stream for tally, _ in used}) < len(used)
    found = rate(
        pairings,
        [match.games for _, match in used],
        tallies[0].terms.rules.teams,
        rated[anchor],
        _deviations(used) if share_deals and not is_star else None,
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


def _deviations(used: list[tuple[Tally, Match]]) -> NDArray[np.float64]:
    """How each match's score strays from its mean, deal by deal, in no more columns than needed."""
    streams = [tally.deal_scores(adjusted=_basis(match) is not match) for tally, match in used]
    deviations, most = np.zeros((len(used), 0)), max(tally.deals for tally, _ in used)
    for first in range(0, most, _DEALS_AT_ONCE):
        block = np.zeros((len(used), min(most - first, _DEALS_AT_ONCE)))
        for row, stream, (_, match) in zip(block, streams, used, strict=True):
            scores = np.fromiter(itertools.islice(stream, _DEALS_AT_ONCE), np.float64)
            row[: len(scores)] = scores - _basis(match).score
        deviations = np.hstack([deviations, block])
        if deviations.shape[1] > len(used):  # This keeps the rows' products.
            deviations = np.transpose(np.linalg.qr(deviations.T, mode="r"))
    return deviations
