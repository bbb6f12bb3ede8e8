"""The engine of the vector environments: a `Batch` with one learner at each table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from sequence_env.adapters.kernels import play_until_seats
from sequence_env.adapters.keywords import Keywords
from sequence_env.adapters.seating import MAX_REDEALS, NEVER_MOVES, Opponent, Seating, Slots
from sequence_env.batch import Batch, raw_states
from sequence_env.errors import InputError
from sequence_env.game import Game
from sequence_env.opponents import GreedyBot, RandomBot
from sequence_env.support.arguments import as_actions, check_count, check_index
from sequence_env.support.seeds import check_seed

Flags = NDArray[np.bool_]


class Outcome(NamedTuple):
    """What one step did at each table. All are [size]."""

    rewards: NDArray[np.float32]
    results: NDArray[np.float32]  # the rewards without shaping
    terminated: Flags
    truncated: Flags
    illegal: Flags


class LearnerGames:
    """Between calls, every game either waits for its learner or is over."""

    def __init__(self, settings: Keywords, size: int, opponent: Opponent, seat: int | None) -> None:
        self.settings = settings
        size = check_count("num_envs", size)
        self.batch = Batch(settings.rules, size, None, autoreset=False, version=settings.version)
        self.slots = np.arange(size, dtype=np.int64)
        self.seats = np.zeros(size, np.int64)
        self._seating = Seating(settings.rules, size, opponent, seat)
        self._potentials = np.zeros(size)
        self._dealt = False

    def reset(self, slots: Slots, seed: int | Sequence[int | None] | None = None) -> None:
        """Deal in those slots. A list has a seed for every slot, used as a single env would."""
        if len(slots) < len(self.slots):
            self.require_reset()
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != len(self.slots):
                raise InputError(f"there are {len(self.slots)} games, but {len(seed)} seeds")
            seeds = {slot: check_seed(seed[slot]) for slot in slots if seed[slot] is not None}
            for slot, own_seed in seeds.items():
                self._seating.seed(own_seed, np.array([slot]), alone=True)
            seed = next(iter(seeds.values()), None)
        elif seed is not None:
            self._seating.seed(seed, slots)
        if seed is not None:
            self.batch.reset(slots, seed=seed)  # for the stream of `random_actions`
        self.deal(slots)
        self._dealt = True

    def deal(self, slots: Slots) -> None:
        """A game that ends before its learner's first move is no episode, and is dealt again."""
        self._potentials[slots] = 0
        for _ in range(MAX_REDEALS):
            if not len(slots):
                return
            seeds, self.seats[slots] = self._seating.next_games(slots)
            self.batch.deal(seeds, slots)
            if self._seating.compiled is None:
                for slot, seed in zip(slots.tolist(), seeds.tolist(), strict=True):
                    self._seating.side.begin(slot, Game(self.batch.rules, seed))
            slots = slots[self._let_bots_move()[slots]]
        if len(slots):
            raise InputError(NEVER_MOVES)

    def step(self, actions: ArrayLike) -> Outcome:
        """Play the learners' actions and the bots' answers. Ended games ignore their actions."""
        self.require_reset()
        batch, checked = self.batch, as_actions(actions, len(self.slots))
        running, legal = ~batch.is_over, batch.is_legal(checked)
        illegal = running & ~legal
        if illegal.any():
            out_of_range = illegal & ((checked < 0) | (checked >= batch.rules.action_count))
            refused = out_of_range if self.settings.forfeits else illegal
            if refused.any():
                batch.advance(np.asarray(actions)[refused], refused)  # raises, with the cause
            batch.forfeit(illegal)
            for slot in self._seating.side.keys() & np.flatnonzero(illegal).tolist():
                self._seating.side[slot].forfeit()
        batch.advance(checked)
        self._seating.side.watch(self.slots[legal], checked[legal])
        over = self._let_bots_move()
        ended, truncated = over & running, batch.truncated & running
        rewards = results = np.where(ended, batch.rewards[self.slots, self.seats], np.float32(0))
        if self.settings.shaping:
            flat, _ = batch.observe(None, self.seats)
            extra, self._potentials = self.settings.shaping.step(self._potentials, flat, over)
            rewards = (results + extra).astype(np.float32)
        return Outcome(rewards, results, ended & ~truncated, truncated, illegal)

    def observe(self, slots: Slots) -> tuple[NDArray[Any], Flags]:
        """The learners' observations and masks in those slots, as new arrays."""
        self.require_reset()
        flat, masks = self.batch.observe(slots, self.seats[slots])
        return self.settings.encoding.encode(flat), masks

    def masks(self) -> Flags:
        self.require_reset()
        return self.batch.observe(None, self.seats)[1]

    def random_actions(self) -> NDArray[np.int64]:
        self.require_reset()
        return self.batch.random_actions()

    def game(self, slot: int) -> Game:
        self.require_reset()
        twin = self._seating.side.get(check_index("index", slot, len(self.slots)))
        return self.batch.game(slot) if twin is None else twin.clone()

    def render(self, slot: int) -> Any:
        return self.settings.render(self.game(slot), int(self.seats[slot]))

    def require_reset(self) -> None:
        if not self._dealt:
            raise ResetNeeded("no game has been dealt yet; call reset() first")

    def _let_bots_move(self) -> Flags:
        """Play on until only learners are to move, and return which games are over."""
        batch, bot = self.batch, self._seating.compiled
        if type(bot) is RandomBot or type(bot) is GreedyBot:  # a subclass may choose otherwise
            over, seeds = np.empty(len(self.slots), np.bool_), self._seating.bot_seeds
            play_until_seats(
                batch.rules.table, raw_states(batch), self.seats, bot.number, seeds, over
            )
            return over
        while True:
            over = batch.is_over
            slots = np.flatnonzero((batch.to_move != self.seats) & ~over)
            if not len(slots):
                return over
            actions = self._seating.choose(slots, batch.views)
            batch.advance(actions, slots)
            self._seating.side.watch(slots, actions)
