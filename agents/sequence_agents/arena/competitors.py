"""What is rated: one bot, or a team of different bots such as `ppo+greedy`."""

import dataclasses
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sequence_agents.arena.entrants import Bots, Entrant, find_entrant
from sequence_agents.bots.loading.arguments import exists
from sequence_agents.bots.loading.registry import find_recipe
from sequence_env import Rules
from sequence_env.errors import InputError


@dataclass(frozen=True)
class Competitor:
    """One row of a result. Its members take its team's seats in turn."""

    name: str
    members: tuple[Entrant, ...]

    @property
    def files(self) -> list[list[str]]:
        """The name and the digest of each file that decides its play."""
        digests = {item for member in self.members for item in member.digests.items()}
        return sorted([Path(path).name, digest] for path, digest in digests)

    def fingerprints(self, rules: Rules) -> list[str]:
        return [member.fingerprint(rules) for member in self.members]


def find_competitors(bots: Bots) -> tuple[Competitor, ...]:
    if isinstance(bots, str | os.PathLike) or not isinstance(bots, Iterable):
        raise TypeError(f"bots must be a list, such as ['greedy', 'random'], not {bots!r:.60}")
    if isinstance(bots, Mapping):
        return tuple(dataclasses.replace(_find(bot), name=str(name)) for name, bot in bots.items())
    return tuple(map(_find, bots))


def partnerships(named: tuple[Competitor, ...]) -> tuple[Competitor, ...]:
    """For cross-play: each bot with itself and with each later one, and then the last alone."""
    if len(named) < 2:
        raise InputError("name at least two bots, as in: ppo heuristic greedy")
    for competitor in named:
        if len(competitor.members) > 1:
            raise InputError(f"cross-play makes the teams, so name single bots: {competitor.name}")
    pairs = (
        Competitor(f"{first.name}+{second.name}", first.members + second.members)
        for place, first in enumerate(named)
        for second in named[place:]
    )
    # A copy, so that the opponent shares neither its process nor its clock with a partner.
    return (*pairs, Competitor(named[-1].name, (dataclasses.replace(named[-1].members[0]),)))


def split_team(text: str) -> list[str]:
    """The bots in `A+B`. A plus in a path that exists, or in a setting like 1e+3, parts nothing."""
    cuts = [plus.start() for plus in re.finditer(r"\+", text) if not _in_path(text, plus.start())]
    bots: list[str] = []
    for start, end in zip([-1, *cuts], [*cuts, len(text)], strict=True):
        piece = text[start + 1 : end]
        if bots and "@" in bots[-1] and not _is_bot(piece):
            bots[-1] += f"+{piece}"
        else:
            bots.append(piece)
    return [bot.strip() for bot in bots]


def one_of_each(members: tuple[Entrant, ...]) -> tuple[Entrant, ...]:
    by_name = {member.name: member for member in members}
    return tuple(by_name[member.name] for member in members)


def _find(bot: Any) -> Competitor:
    parts = split_team(bot) if isinstance(bot, str) else bot if isinstance(bot, tuple) else [bot]
    if len(parts) != 1 and (not parts or "" in parts):
        raise InputError(f"a team is two or more bots, as in ppo+greedy, not {bot!r}")
    members = tuple(map(find_entrant, parts))
    if all(member.recipe for member in members):  # A bot named twice is loaded once.
        members = one_of_each(members)
    return Competitor("+".join(member.name for member in members), members)


def _in_path(text: str, place: int) -> bool:
    starts = [0, *(mark.end() for mark in re.finditer("[+=]", text[:place]))]
    ends = [end for end in range(place + 1, len(text)) if text[end] in ":@+,"] + [len(text)]
    return any(exists(text[start:end].strip()) for start in starts for end in ends)


def _is_bot(text: str) -> bool:
    try:
        find_recipe(text)
    except InputError:
        return False
    return True
