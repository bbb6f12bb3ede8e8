"""Many games in one array, stepped by compiled code."""

from __future__ import annotations

import operator
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.compiler.thread_pool import ThreadPool
from sequence_env.core.entries import history as remembering
from sequence_env.core.entries import many_games, stepping
from sequence_env.core.layout import RUNNING, STATE_BYTES, TRUNCATED, fields, new_states
from sequence_env.core.tables import MANY_GAMES, table_for
from sequence_env.errors import IllegalMove, InputError
from sequence_env.game import Game, View, game_from_state
from sequence_env.history import History, check_history, hands_in, latest_moves, no_moves, seen_from
from sequence_env.observation import observation_layout
from sequence_env.opponents import CompiledBot, GreedyBot, RandomBot, as_bot, find_bot
from sequence_env.support.arguments import (
    as_actions,
    as_indices,
    as_seeds,
    check_apart,
    check_count,
    check_index,
    check_output,
)
from sequence_env.support.memory import require_memory
from sequence_env.support.seeds import check_seed, derive_seed, kernel_seed
from sequence_env.variants.rules import Rules, check_rules


class Step(NamedTuple):
    """What `Batch.reset` and `Batch.step` return.

    Attributes:
        observation: uint8 [size, features], of the seat to move.
        action_mask: bool [size, actions], its legal actions.
        to_move: int64 [size], that seat.
        rewards: float32 [size, players], paid once, in the step that ends a game.
        terminated: bool [size], whether the game was won, drawn or forfeited.
        truncated: bool [size], whether it reached `max_turns`.
    """

    observation: Bytes
    action_mask: NDArray[np.bool_]
    to_move: NDArray[np.int64]
    rewards: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


class Batch:
    """Many games in one array, stepped by compiled code. Each game's place is its *slot*.

    Slot `i` plays the same games whatever `size` and `threads` are. Every argument is checked
    before any game moves. A copy or a pickle of a batch goes on identically, with games of its own.

    Args:
        rules: From `load_rules`.
        size: The number of games. From 512, the loops are compiled for these rules alone, once.
        seed: Decides every deal, and `random_actions`. `None` takes a fresh one from the system.
        threads: How many share `step`, `random_actions` and the core bots' `play_out`.
        autoreset: Whether a game that ends is dealt again within that step, which then pays the
            old game's rewards and shows the new game. If not, it keeps its last observation and
            ignores its actions until `reset`.
        version: The environment version, which fixes observations, action numbers and deals.
        history: How many of each game's latest moves to keep for `history`, up to 256.

    Raises:
        InputError: A number is out of range.
        MemoryError: The games would not fit in the free memory.

    Example:
        >>> from sequence_env import load_rules
        >>> batch = Batch(load_rules("classic"), size=64, seed=0)
        >>> step = batch.reset()
        >>> step = batch.step(batch.random_actions(), out=step)
        >>> step.observation.shape, step.action_mask.shape
        ((64, 615), (64, 349))
    """

    def __init__(
        self,
        rules: Rules,
        size: int,
        seed: int | None = 0,
        threads: int = 1,
        autoreset: bool = True,
        version: int = 0,
        history: int = 0,
    ) -> None:
        self._rules = check_rules(rules)
        self._size = size = check_count("size", size)
        self._threads = check_count("threads", threads)
        self._pool = ThreadPool(self._threads, size)
        self.autoreset = bool(autoreset)
        self._features = observation_layout(rules, version).size
        self._outputs = (
            ((size, self._features), np.dtype(np.uint8)),
            ((size, rules.action_count), np.dtype(np.bool_)),
            ((size,), np.dtype(np.int64)),
            ((size, rules.players), np.dtype(np.float32)),
            ((size,), np.dtype(np.bool_)),
            ((size,), np.dtype(np.bool_)),
        )
        # Two steps, as the last is still alive while the next is made; then seeds and actions.
        step_bytes = sum(prod(shape) * dtype.itemsize for shape, dtype in self._outputs)
        game_bytes = STATE_BYTES + 32 + 4 * check_history(history)
        require_memory(f"a batch of {size:,} games", size * game_bytes + 2 * step_bytes)
        self._moves, self._all = no_moves(size, history), np.arange(size, dtype=np.int64)
        self._states, self._table = new_states(size), table_for(rules, size)
        self._reseed(seed)
        many_games.deal_seeded(
            rules.table, self._states, self._slots(None), self._seeds("before reset")
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        """For `copy.copy` too. Pickle may hand over read-only, shared or unaligned memory."""
        own = {name: state[name].copy() for name in ("_deals", "_moves", "_all")}
        vars(self).update(state, _states=new_states(state["_size"]), **own)
        self._states[:] = state["_states"]
        self._pool = ThreadPool(self._threads, self._size)

    def __len__(self) -> int:
        return self._size

    @property
    def rules(self) -> Rules:
        """The rules of all its games."""
        return self._rules

    @property
    def size(self) -> int:
        """The number of games."""
        return self._size

    @property
    def threads(self) -> int:
        """How many threads share its loops."""
        return self._threads

    def reset(
        self, where: ArrayLike | None = None, *, seed: int | None = None, out: Step | None = None
    ) -> Step:
        """Deal the next game in some slots.

        Args:
            where: A bool for each slot, or slot numbers. By default, all.
            seed: Starts all the batch's random streams afresh, as a new batch with this seed would.
            out: An earlier step, whose arrays are written over. By default, new ones are made.

        Returns:
            All the slots as they now stand, with no rewards.

        Raises:
            InputError: `where` or `out` does not fit this batch.
        """
        slots, step = self._slots(where), self._step_arrays(out)
        if seed is not None:
            self._reseed(seed)
        self.restart(slots)
        return self._describe(step)

    def step(self, actions: ArrayLike, out: Step | None = None) -> Step:
        """Play one action in every game.

        Args:
            actions: Integers [size], each for the seat to move.
            out: An earlier step, whose arrays are written over. By default, new ones are made.

        Returns:
            What the next seats to move see, and what ended.

        Raises:
            IllegalMove: An action is illegal. This names the slot and why; no game has moved.
            InputError: An array has the wrong shape or type, or two of `out` overlap.
        """
        step, checked = self._step_arrays(out), as_actions(actions, self._size)
        if out is not None:
            checked = checked.copy()  # The step could write over actions that it has checked.
        games = self._table, self._states, self._deals, self._moves
        slot = self._pool.run(stepping.step_all, *games, checked, self.autoreset, *step)
        if slot < self._size:
            raise self._illegal(slot, np.asarray(actions)[slot])
        return step

    def random_actions(self) -> NDArray[np.int64]:
        """Choose uniformly among the legal actions, from a stream that nothing else uses.

        Returns:
            int64 [size]; `pass` for a game that is over.
        """
        actions = np.empty(self._size, np.int64)
        self._action_calls += 1
        stream = self._action_key, self._action_calls
        self._pool.run(stepping.random_actions, self._table, self._states, *stream, actions)
        return actions

    def game(self, slot: int) -> Game:
        """Take one game out, hidden cards included.

        Args:
            slot: From 0.

        Returns:
            A copy, with no history.
        """
        slot = check_index("slot", slot, self._size)
        return game_from_state(self._rules, self._states[slot : slot + 1].copy())

    # What each slot holds now, as new arrays.

    @property
    def to_move(self) -> NDArray[np.int64]:
        """int64 [size]: the seat that decides next."""
        return self._field("to_move")

    @property
    def is_over(self) -> NDArray[np.bool_]:
        """bool [size]: whether the game has ended, in any way."""
        return np.not_equal(self._field("status"), RUNNING)

    @property
    def truncated(self) -> NDArray[np.bool_]:
        """bool [size]: whether it ended by reaching `max_turns`."""
        return np.equal(self._field("status"), TRUNCATED)

    @property
    def winner(self) -> NDArray[np.int64]:
        """int64 [size]: the winning team, or -1."""
        return self._field("winner")

    @property
    def turns(self) -> NDArray[np.int64]:
        """int64 [size]: the plays and passes so far."""
        return self._field("turns")

    @property
    def rewards(self) -> NDArray[np.float32]:
        """float32 [size, players]; 0 where the game goes on."""
        rewards = np.empty((self._size, self._rules.players), np.float32)
        many_games.write_rewards(self._rules.table, self._states, rewards)
        return rewards

    def observe(
        self, where: ArrayLike | None = None, seats: ArrayLike | None = None
    ) -> tuple[Bytes, NDArray[np.bool_]]:
        """What some seats see, with nothing moved.

        Args:
            where: A bool for each slot, or slot numbers. By default, all.
            seats: One seat, or one for each chosen slot. By default, those to move.

        Returns:
            Observations, uint8 [slots, features], and masks, bool [slots, actions]. A waiting
            seat's mask is all false.
        """
        slots, seats = self._observers(where, seats)
        observations = np.empty((len(slots), self._features), np.uint8)
        masks = np.empty((len(slots), self._rules.action_count), np.uint8)
        many_games.observe(self._rules.table, self._states, slots, seats, observations, masks)
        return observations, masks.view(np.bool_)

    def history(self, where: ArrayLike | None = None, seats: ArrayLike | None = None) -> History:
        """Each game's latest moves, which every seat saw. The argument `history` says how many.

        Args:
            where: A bool for each slot, or slot numbers. By default, all.
            seats: The seat that counts as 0, or one for each chosen slot. By default, the mover.

        Returns:
            int16 [slots, history, 2]: (seat, action), the latest last, and (-1, -1) before the
            game's start. Seats are counted in playing order.

        Example:
            >>> from sequence_env import load_rules
            >>> batch = Batch(load_rules("kids"), size=1, history=2)
            >>> batch.advance(actions := batch.random_actions())
            >>> batch.history().tolist() == [[[-1, -1], [1, actions[0]]]]
            True
        """
        slots, seats = self._observers(where, seats)
        return seen_from(self._moves, slots, seats, self._rules.players, self._moves.shape[1])

    def hands(self, where: ArrayLike | None = None, seats: ArrayLike | None = None) -> Bytes:
        """Every seat's cards, for losses and critics. No bot may see them in play.

        Args:
            where: A bool for each slot, or slot numbers. By default, all.
            seats: The seat that counts as 0, or one for each chosen slot. By default, the mover.

        Returns:
            uint8 [slots, players, cards]: the copies held of each of `rules.cards`. Seats are
            counted in playing order.
        """
        return hands_in(self._rules, self._states, *self._observers(where, seats))

    def state(self, where: ArrayLike | None = None) -> Bytes:
        """For centralised critics: every seat's hand, and never the order of the deck.

        Args:
            where: A bool for each slot, or slot numbers. By default, all.

        Returns:
            uint8 [slots, features + players × cards]: seat 0's observation, then for each seat
            the copies that it holds of each of `rules.cards`. These are the bytes of the
            PettingZoo environment's `state()`.
        """
        return np.hstack([self.observe(where, 0)[0], *self.hands(where, 0).swapaxes(0, 1)])

    def views(self, where: ArrayLike | None = None) -> Bytes:
        """The movers' views, for a compiled bot's `choose_many`.

        Args:
            where: A bool for each slot, or slot numbers. By default, all.

        Returns:
            uint8 [slots, bytes]. Rows may be picked, repeated and joined, but not changed.
        """
        slots = self._slots(where)
        views = np.empty((len(slots), STATE_BYTES), np.uint8)
        many_games.redact_movers(self._rules.table, self._states, slots, views)
        return views

    def is_legal(self, actions: ArrayLike, where: ArrayLike | None = None) -> NDArray[np.bool_]:
        """Ask whether actions may be played, without playing them.

        Args:
            actions: An integer for each chosen slot.
            where: A bool for each slot, or slot numbers. By default, all.

        Returns:
            bool [slots]; false where the game is over.
        """
        slots = self._slots(where)
        legal = np.empty(len(slots), np.bool_)
        checked = as_actions(actions, len(slots))
        many_games.check_actions(self._rules.table, self._states, slots, checked, legal)
        return legal

    # For searches and matches. None of these observes, or restarts an ended game.

    def advance(self, actions: ArrayLike, where: ArrayLike | None = None) -> None:
        """Play one action in some slots, without observing or restarting.

        Args:
            actions: An integer for each chosen slot. A game that is over ignores its own.
            where: A bool for each slot, or slot numbers. By default, all.

        Raises:
            IllegalMove: An action is illegal. No game has moved.
            InputError: A slot is named twice.
        """
        slots = self._slots(where, distinct=True)
        checked = as_actions(actions, len(slots))
        legal = self.is_legal(checked, slots)
        if not legal.all():
            for index in np.flatnonzero(~legal & ~self.is_over[slots])[:1]:
                raise self._illegal(slots[index], np.asarray(actions)[index])
        if self._moves.size:
            remembering.remember_all(self._states, self._moves, slots, checked)
        many_games.advance(self._rules.table, self._states, slots, checked)

    def restart(self, where: ArrayLike | None = None) -> None:
        """Deal the next game in some slots, as `reset` does, without observing.

        Args:
            where: A bool for each slot, or slot numbers. By default, all.
        """
        slots = self._slots(where)
        many_games.next_seeds(self._deals, slots)
        many_games.deal_seeded(self._rules.table, self._states, slots, self._deals[slots])
        self._forget(slots)

    def deal(self, seeds: ArrayLike, where: ArrayLike | None = None) -> None:
        """Deal in some slots what `Game(rules, seed)` deals.

        Args:
            seeds: An integer from 0 up for each chosen slot.
            where: A bool for each slot, or slot numbers. By default, all.
        """
        slots = self._slots(where)
        if np.ndim(seeds) == 1 and np.max(seeds, initial=0) >= 1 << 63:
            seeds = [kernel_seed(seed) for seed in np.array(seeds, object)]
        many_games.deal_seeded(self._rules.table, self._states, slots, as_seeds(seeds, len(slots)))
        self._forget(slots)

    def forfeit(self, where: ArrayLike) -> None:
        """End some games against the team of the seat to move.

        Args:
            where: A bool for each slot, or slot numbers. Games that are over stay as they are.
        """
        many_games.forfeit_movers(self._rules.table, self._states, self._slots(where))

    def fill(
        self, source: View | Game, where: ArrayLike | None = None, *, seed: int | None = None
    ) -> None:
        """Put one position into many slots, to search from it.

        Args:
            source: A view, whose hidden cards are dealt afresh for each slot, or a game to copy.
                Its history comes with it.
            where: A bool for each slot, or slot numbers. By default, all.
            seed: Decides the hidden cards. By default, the next of the batch's own.

        Raises:
            InputError: The source has other rules.

        Example:
            >>> from sequence_env import load_rules
            >>> view = Game(load_rules("kids"), seed=7).view()
            >>> batch = Batch(view.rules, size=64, autoreset=False)
            >>> batch.fill(view, seed=0)
            >>> batch.game(63).view() == view
            True
        """
        if not isinstance(source, View | Game):
            raise TypeError(f"source must be a View or a Game, not {type(source).__name__}")
        if source.rules != self._rules:
            raise InputError(f"the source's rules, {source.rules!r}, differ from the batch's")
        slots = self._slots(where)
        if isinstance(source, Game):
            self._states[slots] = source._state
        else:
            seeds = self._seeds("fill", seed)
            table = self._rules.table
            many_games.sample_into(table, source._state, source.seat, self._states, slots, seeds)
        if self._moves.size:
            self._moves[slots] = latest_moves(source, self._moves.shape[1])

    def copy_slots(self, source: ArrayLike, target: ArrayLike) -> None:
        """Copy games within the batch, as they all were before the call.

        Args:
            source: One slot, or as many as `target` names.
            target: A bool for each slot, or slot numbers.

        Raises:
            InputError: The numbers of slots differ, or a target is named twice.
        """
        sources, targets = self._slots(source), self._slots(target, distinct=True)
        if len(sources) not in (1, len(targets)):
            raise InputError(f"cannot copy {len(sources)} slots into {len(targets)}")
        self._states[targets] = self._states[sources]
        self._moves[targets] = self._moves[sources]

    def play_out(
        self, bot: str | CompiledBot = "random", *, seed: int | None = None
    ) -> NDArray[np.float32]:
        """Play every game to its end, with one bot in all seats.

        Args:
            bot: A compiled bot, its name, or an object with `choose_batch`.
            seed: Decides the bot's choices. By default, the next of the batch's own.

        Returns:
            The rewards, float32 [size, players].

        Raises:
            InputError: The bot cannot move in batches, was made for other rules, or needs a
                longer history than the batch keeps.
        """
        player = find_bot(bot, self._rules) if isinstance(bot, str) else as_bot(bot, self._rules)
        if not isinstance(player, CompiledBot) or player.rules != self._rules:
            raise InputError(f"play_out needs a compiled bot for the batch's rules, not {bot!r}")
        seeds = self._seeds("play out", seed)
        if type(player) is RandomBot or type(player) is GreedyBot:  # not a subclass of either
            games, bot_and_seeds = (loop_table(self), self._states), (player.number, seeds)
            if self._moves.size:
                remembering.play_out_remembering(*games, self._moves, *bot_and_seeds)
            else:
                self._pool.run(many_games.play_out, *games, *bot_and_seeds, steady=False)
        while len(slots := np.flatnonzero(~self.is_over)):
            seeds += np.uint64(1)
            history = [self.history(slots)] if player.history_length else []
            self.advance(player.choose_many(self.views(slots), seeds[slots], *history), slots)
        return self.rewards

    def _reseed(self, seed: int | None) -> None:
        self._seed = check_seed(seed)
        self._action_key, self._action_calls = derive_seed(self._seed, "actions"), 0
        self._seed_calls = 0
        self._deals = self._seeds("deals", self._seed)

    def _seeds(self, purpose: str, seed: int | None = None) -> NDArray[np.uint64]:
        """One seed a slot: from `seed`, or else the next of the batch's own."""
        if seed is None:
            self._seed_calls += 1
            key, index = derive_seed(self._seed, purpose), self._seed_calls
        else:
            key, index = derive_seed(check_seed(seed), purpose), 0
        seeds = np.empty(self._size, np.uint64)
        many_games.fill_stream(key, index, seeds)
        return seeds

    def _forget(self, slots: NDArray[np.int64]) -> None:
        if self._moves.size:
            self._moves[slots] = remembering.NO_MOVE

    def _observers(self, where: ArrayLike | None, seats: ArrayLike | None) -> tuple[Any, Any]:
        slots = self._slots(where)
        if seats is None:
            return slots, self.to_move[slots]
        return slots, as_indices("seats", np.broadcast_to(seats, slots.shape), self._rules.players)

    def _field(self, name: str) -> NDArray[np.int64]:
        return fields(self._states)[name].astype(np.int64)

    def _slots(self, where: ArrayLike | None, *, distinct: bool = False) -> NDArray[np.int64]:
        if where is None:
            return self._all
        chosen = np.asarray(where)
        if chosen.dtype == np.bool_:
            if chosen.shape != (self._size,):
                raise InputError(f"where must have shape ({self._size},), not {chosen.shape}")
            return np.flatnonzero(chosen)
        slots = as_indices("slots", chosen, self._size)
        if distinct and not (slots[1:] > slots[:-1]).all() and len(np.unique(slots)) < len(slots):
            raise InputError("a slot is named twice; a mask of slots must have dtype bool")
        return slots

    def _step_arrays(self, out: Step | None) -> Step:
        if out is None:
            return Step._make([np.empty(shape, dtype) for shape, dtype in self._outputs])
        if not isinstance(out, Step):
            raise TypeError(f"out must be a Step from reset() or step(), not {type(out).__name__}")
        are_apart = out.terminated is not out.truncated
        for index, (shape, dtype) in enumerate(self._outputs):
            array: Any = out[index]
            is_usual = type(array) is np.ndarray and array.dtype is dtype
            if not (is_usual and array.shape == shape and array.flags.carray):
                check_output(Step._fields[index], array, shape, dtype)
            are_apart &= array.base is None
        if not are_apart:
            check_apart(out._asdict())
        return out

    def _describe(self, step: Step) -> Step:
        step.to_move[:] = self.to_move
        step.rewards[:] = 0
        step.truncated[:] = self.truncated
        step.terminated[:] = self.is_over & ~step.truncated
        slots, mask = self._slots(None), step.action_mask.view(np.uint8)
        many_games.observe(
            self._rules.table, self._states, slots, step.to_move, step.observation, mask
        )
        return step

    def _illegal(self, slot: int, action: Any) -> IllegalMove:
        """Have a copy of the game say why."""
        try:
            self.game(slot).play(operator.index(action))
        except IllegalMove as error:
            return type(error)(f"slot {slot}: {error}; no game has moved")
        return IllegalMove(f"slot {slot}: its action changed during the step")


def loop_table(batch: Batch) -> Any:
    """The table to give a kernel that loops over the whole batch at every step."""
    return batch._table


def specialise(batch: Batch) -> None:
    """Have its loops compiled for its rules alone, as those of a large batch are."""
    batch._table = table_for(batch._rules, MANY_GAMES)


def raw_states(batch: Batch) -> Bytes:
    """The very memory of a batch's games, [size, STATE_BYTES], for kernels to read or change."""
    return batch._states


def raw_moves(batch: Batch, at_least: int = 0) -> remembering.Moves:
    """The very memory of its history. If that is too short, it is longer from now on."""
    if (lacking := at_least - batch._moves.shape[1]) > 0:
        batch._moves = np.hstack([no_moves(batch.size, lacking), batch._moves])
    return batch._moves
