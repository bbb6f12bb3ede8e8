"""The engine of the vector environments: a `Batch` with one learner at each table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from sequence_env.adapters import kernels
from sequence_env.adapters.kernels import NO_ACTION, NO_ONE, Floats
from sequence_env.adapters.keywords import Keywords, check_limit
from sequence_env.adapters.seating import (
    MAX_REDEALS,
    NEVER_MOVES,
    FloatTable,
    Opponent,
    Seating,
    Slots,
)
from sequence_env.batch import Batch, loop_table, raw_moves, raw_states
from sequence_env.core.api import Bytes, Flags, Integers
from sequence_env.errors import InputError
from sequence_env.game import Game
from sequence_env.players import OpponentError
from sequence_env.support.arguments import as_actions, check_count, check_index
from sequence_env.support.seeds import check_seed

_PATIENCE = 5  # the games of one of Stable-Baselines3's evaluations


class Outcome(NamedTuple):
    """What one step did at each table. The arrays are [size]."""

    rewards: Floats
    results: Floats  # the rewards without shaping
    terminated: Flags
    truncated: Flags
    over: Flags  # the game itself ended, and not only the episode
    illegal: Flags
    forfeits: int  # how many of those there are


class LearnerGames:
    """Between calls, every game either waits for its learner or is over.

    Attributes:
        ended: Whose episodes are over, by the game's end or by `max_episode_steps`.
        lengths: The learner's steps in each episode.
    """

    def __init__(
        self,
        settings: Keywords,
        size: int,
        opponent: Opponent,
        partner: Opponent | None,
        seat: int | None,
        max_episode_steps: int | None,
    ) -> None:
        self.settings = settings
        size = check_count("num_envs", size)
        self._limit = float(check_limit("max_episode_steps", max_episode_steps))
        self._batch = Batch(
            settings.rules, size, None, 1, False, settings.version, settings.encoding.history
        )
        self.slots = np.arange(size, dtype=np.int64)
        self.seating = Seating(settings.rules, size, opponent, partner, seat)
        self._table = FloatTable(self._batch, self.seating.side)
        self.ended, self.lengths = np.zeros(size, np.bool_), np.zeros(size, np.int64)
        self._movers, self._results = np.zeros(size, np.int64), np.zeros(size, np.float32)
        self._potentials = np.zeros(size)
        self._ready = False

    @property
    def batch(self) -> Batch:
        if not self._ready:
            raise ResetNeeded("no game has been dealt yet, or a bot has failed; call reset() first")
        return self._batch

    def seed(self, seed: int | Sequence[int | None] | np.random.Generator, slots: Slots) -> None:
        """Decide those slots' games. A list has a seed for each, as a single env takes it."""
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != len(self.slots):
                raise InputError(f"there are {len(self.slots)} games, but {len(seed)} seeds")
            seeds = {slot: check_seed(seed[slot]) for slot in slots if seed[slot] is not None}
            for slot, own_seed in seeds.items():
                self.seating.seed(np.random.default_rng(own_seed), np.array([slot]), alone=True)
            first = next(iter(seeds.values()), None)
        elif isinstance(seed, np.random.Generator):
            self.seating.seed(seed, slots)
            first = int(seed.integers(1 << 63))
        else:
            first = check_seed(seed)
            self.seating.seed(np.random.default_rng(first), slots)
        if first is not None:
            self._batch.reset(slots[:0], seed=first)  # for the stream of `random_actions`

    def reset(self, slots: Slots, games: Sequence[Game | None]) -> None:
        """In each of those slots, go on from its game, in the seat to move, or else deal."""
        batch = self.batch if len(slots) < len(self.slots) else self._batch
        self._ready = False  # until no bot has failed
        given = np.array([game is not None for game in games], np.bool_)
        for slot, game in zip(slots[given].tolist(), filter(None, games), strict=True):
            self._begin(np.array([slot]), game.to_move)
            batch.fill(game, slot)
            if self.seating.followed[slot]:
                self.seating.side.begin(slot, game.clone())
        self._play_on(slots[given])
        self.deal(slots[~given])

    def deal(self, slots: Slots) -> None:
        """A game that ends before its learner's first move is no episode, and is dealt again."""
        self._ready = False
        for _ in range(MAX_REDEALS):
            if not len(slots):
                break
            self._deal_once(slots)
            self._play_on(slots)
            slots = slots[self._movers[slots] == NO_ONE]
        if len(slots):
            raise InputError(NEVER_MOVES)
        self._ready = True

    def step(self, actions: ArrayLike) -> Outcome:
        """Play the learners' actions and the bots' answers. Ended episodes are dealt anew."""
        size, idle = self.batch.size, self.ended.copy()
        checked, legal = as_actions(actions, size), np.empty(size, np.int64)
        # Few calls, since each finds NumPy's code pushed out of the cache by the games.
        illegal, terminated, truncated, over = [np.empty(size, np.bool_) for _ in range(4)]
        if forfeits := kernels.screen_actions(*self._games[:2], idle, checked, legal, illegal):
            self._forfeit(illegal, actions, checked)
        self._ready = False
        # New games open in the same calls to the bots as the others go on.
        self._deal_once(restarting := idle.nonzero()[0])
        self._play_on(self.slots, legal)
        self.deal(restarting[self._movers[restarting] == NO_ONE])
        progress = self._movers, idle, self._limit, self.lengths
        endings = terminated, truncated, over
        count = kernels.end_step(self._games[1], *progress, self.ended, *endings)
        results = self._results.copy()
        outcome = Outcome(results, results, *endings, illegal, forfeits)
        if self.settings.shaping:
            flat, _ = self._batch.observe(None, self.seating.seats)
            extra, self._potentials = self.settings.shaping.step(
                self._potentials, flat, over | idle
            )
            outcome = outcome._replace(rewards=(results + extra).astype(np.float32))
        self.settings.count_endings(count, forfeits, _PATIENCE)
        return outcome

    def observe(self, slots: Slots) -> tuple[Any, Flags]:
        """The learners' observations and masks in those slots, as new arrays."""
        return self.settings.encoding.of_batch(self.batch, slots, self.seating.seats)

    def masks(self) -> Flags:
        return self.batch.observe(None, self.seating.seats)[1]

    def labels(self, slots: Slots) -> dict[str, Bytes]:
        """`hands` for the infos of those slots, if it was asked for."""
        if not self.settings.hands:
            return {}
        return {"hands": self.batch.hands(slots, self.seating.seats[slots])}

    def game(self, slot: int) -> Game:
        followed = self.seating.side.get(check_index("index", slot, self.batch.size))
        return self._batch.game(slot) if followed is None else followed.clone()

    def render(self, slot: int) -> Any:
        return self.settings.render(self.game(slot), int(self.seating.seats[slot]))

    @property
    def _games(self) -> tuple[Any, Any, Any]:
        moves = raw_moves(self._batch, at_least=self.seating.history_length)
        return loop_table(self._batch), raw_states(self._batch), moves

    def _forfeit(self, illegal: Flags, actions: ArrayLike, checked: Integers) -> None:
        out_of_range = illegal & ((checked < 0) | (checked >= self._batch.rules.action_count))
        refused = out_of_range if self.settings.forfeits else illegal
        if refused.any():
            self._batch.advance(np.asarray(actions)[refused], refused)  # raises, with the cause
        self._batch.forfeit(illegal)
        for slot in np.flatnonzero(illegal & self.seating.followed).tolist():
            self.seating.side[slot].forfeit()

    def _begin(self, slots: Slots, seat: int | None = None) -> NDArray[np.uint64]:
        seeds = self.seating.next_games(slots, seat)
        kernels.begin_episodes(*self._games, slots, seeds, self.lengths, self.ended)
        if self.settings.shaping:
            self._potentials[slots] = 0
        return seeds

    def _deal_once(self, slots: Slots) -> None:
        if not len(slots):
            return
        seeds = self._begin(slots)
        for index in self.seating.followed[slots].nonzero()[0].tolist():
            self.seating.side.begin(int(slots[index]), Game(self._batch.rules, int(seeds[index])))

    def _play_on(self, slots: Slots, actions: Integers | None = None) -> None:
        """Play legal actions in those slots, and then the bots until only learners are to move."""
        seating, movers = self.seating, self._movers
        cast = seating.seats, seating.bots, seating.followed, seating.bot_seeds
        by_game: list[Any] = [*cast, movers, self._results]
        actions = np.full(len(slots), NO_ACTION, np.int64) if actions is None else actions
        while len(slots):
            if seating.side:
                heard = seating.followed[slots] & (actions != NO_ACTION)
                seating.side.watch(slots[heard], actions[heard])
            if not kernels.play_on(*self._games, slots, actions, *by_game):
                break
            slots = slots[movers[slots] >= 0]
            actions = self._ask_bots(slots)

    def _ask_bots(self, slots: Slots) -> Integers:
        """One call to each bot that is to move in any of those slots."""
        actions, movers = np.empty(len(slots), np.int64), self._movers[slots]
        for number in np.bincount(movers).nonzero()[0].tolist():
            own = movers == number
            chosen = self.seating.choose(number, slots[own], self._table)
            if not self._batch.is_legal(chosen, slots[own]).all():
                raise OpponentError("the opponent made a bad move: its choose_many broke the rules")
            actions[own] = chosen
        return actions
