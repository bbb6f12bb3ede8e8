"""Playing batches of whole games, to learn from or for a score."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.kernels.choice import sample_actions
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.training.credit import seat_advantages
from sequence_agents.training.settings import Settings
from sequence_env import Batch, Rules
from sequence_env.core.api import NOBODY, WIN, Bytes, Integers, points
from sequence_env.errors import InputError
from sequence_env.opponents import CompiledBot
from sequence_env.players import PlainPlayer, SideGames, Table

Masks: TypeAlias = NDArray[np.bool_]
# From observations and masks to logits, minus infinity where illegal, and values.
Evaluate: TypeAlias = Callable[[Bytes, Masks], tuple[Floats, Floats]]
Player: TypeAlias = Callable[["Games", Integers], Integers]  # actions for some of the slots

LEARNER, PAST, PARTNER, FIRST_OPPONENT = range(4)  # who may have a seat
_DEALS_AT_ONCE = 1024


@dataclass(frozen=True)
class Guest:
    """A bot as a `Player`. A fault stops the run, as a forfeit would pay the learner unnoticed."""

    title: str
    bot: Any  # a compiled bot, or what makes a Python bot for each seat of each game

    def __call__(self, games: "Games", slots: Integers) -> Integers:
        try:
            if isinstance(self.bot, CompiledBot):
                return self.bot.choose_many(games.batch.views(slots), games.seeds[slots])
            plain = PlainPlayer(lambda seed: self.bot(games.batch.rules, seed % 2**31))
            return plain.act(Table(games.batch, games.on_the_side), slots, games.seeds[slots])
        except (Exception, SystemExit) as error:
            raise InputError(f"{self.title} failed: {type(error).__name__}: {error}") from error


@dataclass(frozen=True)
class Guests:
    """The bots at the learner's tables. With no opponents it plays itself."""

    opponents: Sequence[Guest] = ()
    chances: Any = None  # of each opponent
    partner: Guest | None = None


@dataclass
class Games:
    """A batch in which each team is played by LEARNER, PAST or an opponent."""

    batch: Batch
    rng: np.random.Generator  # for the bots
    on_the_side: SideGames = field(default_factory=SideGames)

    def play(self, teams: Integers, networks: Sequence[Player], guests: Guests) -> None:
        """Play every game to its end. `teams`, [games, teams], says who plays each."""
        batch, rules = self.batch, self.batch.rules
        players: dict[int, Any] = dict(enumerate(networks))
        players |= dict(enumerate(guests.opponents, FIRST_OPPONENT))
        laps, team_of = np.divmod(np.arange(rules.players), rules.teams)
        seating = teams[:, team_of]
        if guests.partner:  # A network keeps one seat of its team.
            kept = self.rng.integers(laps[-1] + 1, size=(batch.size, 1))
            seating[(seating < PARTNER) & (laps != kept)] = PARTNER
            players[PARTNER] = guests.partner
        for number, player in players.items():
            if isinstance(player, Guest) and not isinstance(player.bot, CompiledBot):
                for slot in np.flatnonzero((seating == number).any(axis=1)).tolist():
                    self.on_the_side.begin(slot, batch.game(slot))
        self.seeds = self.rng.integers(1 << 63, size=batch.size, dtype=np.uint64)
        while len(running := np.flatnonzero(~batch.is_over)):
            movers = seating[running, batch.to_move[running]]
            actions = np.empty(len(running), np.int64)
            for number in np.unique(movers).tolist():
                actions[movers == number] = players[number](self, running[movers == number])
            batch.advance(actions, running)
            self.on_the_side.watch(running, actions)
            self.seeds += np.uint64(1)


@dataclass(frozen=True)
class Experience:
    """The learner's decisions, one row each."""

    observations: Bytes
    masks: Masks
    actions: Integers
    log_probs: Floats
    values: Floats
    advantages: Floats

    def __len__(self) -> int:
        return len(self.actions)


@dataclass
class _Sampler:
    """A network as a `Player`, which draws its moves and keeps them."""

    evaluate: Evaluate
    rng: np.random.Generator
    decisions: list[tuple[Any, ...]] = field(default_factory=list)

    def __call__(self, games: Games, slots: Integers) -> Integers:
        observations, masks = games.batch.observe(slots)
        logits, values = self.evaluate(observations, masks)
        actions, log_probs = np.empty(len(slots), np.int64), np.empty(len(slots), np.float32)
        sample_actions(logits, self.rng.random(len(slots)), actions, log_probs)
        seats = games.batch.to_move[slots]
        self.decisions.append((slots, seats, observations, masks, actions, log_probs, values))
        return actions


def play_to_learn(
    rules: Rules,
    settings: Settings,
    size: int,
    networks: Sequence[Evaluate],
    guests: Guests,
    rng: np.random.Generator,
) -> Experience:
    """Play `size` games with the first network. A second is a past version of it."""
    is_own = np.arange(rules.teams) == rng.integers(rules.teams, size=(size, 1))
    rivals = np.where(rng.random(size) < settings.league_share * (len(networks) > 1), PAST, LEARNER)
    if guests.opponents:
        rivals = FIRST_OPPONENT + rng.choice(len(guests.opponents), size, p=guests.chances)
    batch = Batch(rules, size, seed=int(rng.integers(1 << 63)), autoreset=False)
    samplers = [_Sampler(network, rng) for network in networks]
    Games(batch, rng.spawn(1)[0]).play(np.where(is_own, LEARNER, rivals[:, None]), samplers, guests)
    if not (decisions := samplers[LEARNER].decisions):  # Every game ended before its turn.
        return Experience(*[np.empty(0)] * 6)  # type: ignore[arg-type]
    games, seats, *columns = map(np.concatenate, zip(*decisions, strict=True))
    advantages = seat_advantages(games, seats, columns[-1], batch.rewards, settings.gae_lambda)
    return Experience(*columns, advantages)  # type: ignore[call-arg]


def play_for_score(
    bot: CompiledBot, guests: Guests, size: int, rng: np.random.Generator
) -> Counter[float]:
    """How many deals gave the bot each score. As in a match, it plays each team of each deal."""

    def learner(games: Games, slots: Integers) -> Integers:
        return bot.choose_many(games.batch.views(slots), games.seeds[slots])

    rules, teams = bot.rules, bot.rules.teams
    count, scores = -(-size // teams), Counter[float]()
    for first in range(0, count, _DEALS_AT_ONCE):
        deals = np.arange(first, min(first + _DEALS_AT_ONCE, count))
        rivals = FIRST_OPPONENT + np.searchsorted(guests.chances.cumsum(), (deals + 0.5) / count)
        own = np.tile(np.arange(teams), len(deals))
        batch = Batch(rules, len(own), autoreset=False)
        batch.deal(rng.integers(1 << 63, size=len(deals)).repeat(teams))
        sides = np.where(own[:, None] == np.arange(teams), LEARNER, rivals.repeat(teams)[:, None])
        Games(batch, rng).play(sides, [learner], guests)
        earned = points(teams, own, batch.winner, NOBODY).reshape(-1, teams)
        scores.update((earned.sum(axis=1) / (WIN * teams)).tolist())
    return scores
