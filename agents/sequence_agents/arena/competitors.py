"""What is rated: one bot, or a team of different bots such as `ppo+greedy`."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sequence_agents.bots.loading.arguments import split_at
from sequence_agents.bots.loading.entrant import Entrant, find_entrant
from sequence_agents.bots.loading.registry import find_recipe
from sequence_env.errors import InputError

Bots = Iterable[Any] | Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Competitor:
    """One row of a result. Its members take its team's seats in turn.

    Attributes:
        users: How many of its bots run a user's code.
    """

    name: str
    members: tuple[Entrant, ...]
    users: int

    @property
    def bots(self) -> tuple[Entrant, ...]:
        """Its members, each once."""
        return tuple(dict.fromkeys(self.members))

    @property
    def is_named(self) -> bool:
        """Whether text names all its members, so that another command can find them."""
        return all(member.recipe for member in self.members)


def team_of(members: Iterable[Entrant], name: str | None = None) -> Competitor:
    """A bot that is named twice is loaded once."""
    members = tuple(members)
    if all(member.recipe for member in members):
        members = one_of_each(members)
    users = sum(not member.is_built_in for member in set(members))
    name = "+".join(member.name for member in members) if name is None else name
    return Competitor(name, members, users)


def one_of_each(members: tuple[Entrant, ...]) -> tuple[Entrant, ...]:
    by_name = {member.name: member for member in members}
    return tuple(by_name[member.name] for member in members)


def find_competitors(bots: Bots) -> tuple[Competitor, ...]:
    if isinstance(bots, str | os.PathLike) or not isinstance(bots, Iterable):
        raise TypeError(f"bots must be a list, such as ['greedy', 'random'], not {bots!r:.60}")
    if isinstance(bots, Mapping):
        return tuple(_find(bot, str(name)) for name, bot in bots.items())
    return tuple(map(_find, bots))


def partnerships(named: tuple[Competitor, ...]) -> tuple[Competitor, ...]:
    """For cross-play: each bot with itself and with each later one, and then the last alone."""
    if len(named) < 2:
        raise InputError("name at least two bots, as in: ppo heuristic greedy")
    for competitor in named:
        if len(competitor.members) > 1:
            raise InputError(f"cross-play makes the teams, so name single bots: {competitor.name}")
    pairs = (
        Competitor(f"{a.name}+{b.name}", a.members + b.members, a.users + b.users * (a is not b))
        for place, a in enumerate(named)
        for b in named[place:]
    )
    # A copy, so that the opponent shares neither its process nor its clock with a partner.
    return (*pairs, team_of([dataclasses.replace(named[-1].members[0])], named[-1].name))


def split_team(text: str) -> list[str]:
    """The bots in `A+B`. A plus in a path that exists, or in a setting like 1e+3, parts nothing."""
    bots: list[str] = []
    for piece in split_at(r"\+", text):
        if bots and "@" in bots[-1] and not _is_bot(piece):
            bots[-1] += f"+{piece}"
        else:
            bots.append(piece)
    return [bot.strip() for bot in bots]


def _find(bot: Any, name: str | None = None) -> Competitor:
    parts = split_team(bot) if isinstance(bot, str) else bot if isinstance(bot, tuple) else [bot]
    if len(parts) != 1 and (not parts or "" in parts):
        raise InputError(f"a team is two or more bots, as in ppo+greedy, not {bot!r}")
    return team_of(map(find_entrant, parts), name)


def _is_bot(text: str) -> bool:
    try:
        find_recipe(text)
    except InputError:
        return False
    return True
