"""The engine of the vector environments: a `Batch` with one learner at each table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from sequence_env.adapters import kernels
from sequence_env.adapters.encoding import Encoding
from sequence_env.adapters.kernels import NO_ONE, Floats
from sequence_env.adapters.keywords import Keywords, check_limit
from sequence_env.adapters.seating import NO_FIRST_MOVE, Opponent, Seating, Slots
from sequence_env.batch import Batch, loop_table, raw_moves, raw_states, specialise
from sequence_env.core.api import Flags, Integers
from sequence_env.errors import InputError
from sequence_env.game import Game
from sequence_env.players import OpponentError, SideGames, Table
from sequence_env.support.arguments import as_actions, check_count, check_index
from sequence_env.support.seeds import check_seed

_MANY_LEARNERS = 32  # from which training repays compiling for each variant, with a fifth of a step
_PATIENCE = 5  # the games of one of Stable-Baselines3's evaluations


class FloatTable(Table):
    """Gives a bot with `choose_batch` its floats in one pass."""

    def __init__(self, batch: Batch, side: SideGames) -> None:
        super().__init__(batch, side)
        self._floats = Encoding(batch.rules)

    def observe(self, slots: Slots) -> tuple[NDArray[Any], Flags]:
        return self._floats.of_batch(self.batch, slots, self.batch.to_move[slots])


class LearnerGames:
    """Between calls, every game either waits for its learner or is over."""

    def __init__(
        self,
        settings: Keywords,
        size: int,
        opponent: Opponent,
        partner: Opponent | None,
        seat: int | None,
        max_episode_steps: int | None,
    ) -> None:
        self.settings, rules, size = settings, settings.rules, check_count("num_envs", size)
        self._limit = float(check_limit("max_episode_steps", max_episode_steps))
        self._batch = Batch(
            rules, size, None, 1, False, settings.version, settings.encoding.history
        )
        if size >= _MANY_LEARNERS:
            specialise(self._batch)
        self.slots = np.arange(size, dtype=np.int64)
        self.seating = Seating(rules, size, opponent, partner, seat)
        self._table = FloatTable(self._batch, self.seating.side)
        self._potentials, self._ready = np.zeros(size), False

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
        batch, seating = self.batch if len(slots) < len(self.slots) else self._batch, self.seating
        given = np.array([game is not None for game in games], np.bool_)
        raw_moves(batch, at_least=seating.history_length)
        for slot, game in zip(slots[given].tolist(), filter(None, games), strict=True):
            seating.next_game(slot, game.to_move)
            batch.fill(game, slot)
            seating.side.pop(slot, None)
            if seating.episodes["followed"][slot]:
                seating.side.begin(slot, game.clone())
        seating.episodes["ended"][slots[~given]] = True
        self.deal(slots[~given])

    def deal(self, slots: Slots) -> None:
        """Begin the next episodes in slots where one has ended."""
        self._play_on(slots, actions=slots)  # which are ignored

    def step(self, actions: ArrayLike) -> tuple[Floats, Flags | None]:
        """Play the learners' actions and the bots' answers, and deal where an episode had ended.

        Returns the rewards, and which actions forfeited, if any did.
        """
        batch, settings, episodes = self.batch, self.settings, self.seating.episodes
        checked, illegal = as_actions(actions, batch.size), np.empty(batch.size, np.bool_)
        games = loop_table(batch), raw_states(batch), self.seating.rows
        if forfeits := kernels.find_illegal(*games, checked, illegal):
            self._forfeit(illegal, actions, checked)
        self._play_on(self.slots, checked)
        rewards = episodes["result"].copy()
        if settings.shaping:
            before = np.where(episodes["length"] > 1, self._potentials, 0)
            is_outside = (episodes["mover"] == NO_ONE) | (episodes["length"] == 0)
            flat, _ = batch.observe(None, episodes["seat"])
            extra, self._potentials = settings.shaping.step(before, flat, is_outside)
            rewards = (rewards + extra).astype(np.float32)
        settings.count_endings(int(np.count_nonzero(episodes["ended"])), forfeits, _PATIENCE)
        return rewards, illegal if forfeits else None

    def observe(self, slots: Slots) -> tuple[Any, dict[str, NDArray[Any]]]:
        """The learners' observations in those slots, and their infos by key, as new arrays."""
        batch, episodes = self.batch, self.seating.episodes
        seats, places = episodes["seat"][slots], episodes["place"][slots]
        observations, masks = self.settings.encoding.of_batch(batch, slots, seats)
        infos = {"action_mask": masks.view(np.int8), "seat": seats, "opponent": places}
        if self.settings.hands:
            infos["hands"] = batch.hands(slots, seats)
        return observations, infos

    def masks(self) -> Flags:
        return self.batch.observe(None, self.seating.episodes["seat"])[1]

    def game(self, slot: int) -> Game:
        followed = self.seating.side.get(check_index("index", slot, self.batch.size))
        return self._batch.game(slot) if followed is None else followed.clone()

    def render(self, slot: int) -> Any:
        return self.settings.render(self.game(slot), int(self.seating.episodes["seat"][slot]))

    def _forfeit(self, illegal: Flags, actions: ArrayLike, checked: Integers) -> None:
        out_of_range = illegal & ((checked < 0) | (checked >= self._batch.rules.action_count))
        refused = out_of_range if self.settings.forfeits else illegal
        if refused.any():
            self._batch.advance(np.asarray(actions)[refused], refused)  # raises, with the cause
        self._batch.forfeit(illegal)
        for slot in self.seating.side.keys() & np.flatnonzero(illegal).tolist():
            self.seating.side[slot].forfeit()

    def _play_on(self, slots: Slots, actions: Integers) -> None:
        """Play those slots' actions, and then the bots until only learners are to move."""
        batch, seating, self._ready = self._batch, self.seating, False  # until no bot has failed
        games = loop_table(batch), raw_states(batch), raw_moves(batch, seating.history_length)
        pools = seating.pools.numbers, seating.pools.bounds, seating.seat
        while not self._ready:
            waiting = kernels.play_on(*games, seating.rows, *pools, self._limit, slots, actions)
            if waiting == kernels.NEVER_MOVES:
                raise InputError(NO_FIRST_MOVE)
            if waiting == kernels.BAD_MOVE:
                raise OpponentError("the opponent made a bad move: its choose_many broke the rules")
            if seating.has_plain or seating.side:
                self._follow(slots, actions)
            if waiting:
                slots = slots[seating.episodes["mover"][slots] >= 0]
                actions = self._ask_bots(slots)
            self._ready = not waiting

    def _follow(self, slots: Slots, actions: Integers) -> None:
        """Repeat on the side what `play_on` did in the games that have a plain bot."""
        side, news = (
            self.seating.side,
            self.seating.episodes[["is_new", "followed", "deals"]][slots],
        )
        for slot, action, (is_new, is_followed, deals) in zip(
            slots.tolist(), actions.tolist(), news.tolist(), strict=True
        ):
            if not is_followed:
                side.pop(slot, None)
            elif is_new:
                side.begin(slot, Game(self._batch.rules, deals >> 1))
            elif not side[slot].is_over:  # as it is after a forfeit
                side[slot].play(action)

    def _ask_bots(self, slots: Slots) -> Integers:
        """One call to each bot that is to move in any of those slots."""
        actions, movers = np.empty(len(slots), np.int64), self.seating.episodes["mover"][slots]
        for number in np.bincount(movers).nonzero()[0].tolist():
            own = movers == number
            actions[own] = self.seating.choose(number, slots[own], self._table)
        return actions
