"""Some games that are played side by side, and all that is noted of them."""

import contextlib
from time import perf_counter

import numpy as np

from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import ACTION, OUTCOME, Fault, Played
from sequence_agents.arena.workers.player import Answer, Failure, Place, illegal
from sequence_env import Batch
from sequence_env.batch import raw_states
from sequence_env.core.api import NOBODY, RUNNING, Integers, Seeds, fields
from sequence_env.errors import IllegalMove
from sequence_env.moves import ACTION_BITS, notation
from sequence_env.position.shared_facts import raw_log


class Games:
    """Each has a slot of a batch.

    Args:
        plan: The tournament.
        numbers: Which of its games, within one fixture.
        keeps_logs: Whether any bot's views need their histories.

    Attributes:
        movers: The entrant that each game waits for; `NOBODY` if it is over or set aside.
    """

    def __init__(self, plan: Plan, numbers: range, *, keeps_logs: bool) -> None:
        self._plan, self.numbers, count = plan, numbers, len(numbers)
        self.seatings, self.deals = plan.seatings(numbers), plan.deal_numbers(numbers)
        self._first_seeds, self._deal_seeds = plan.move_seeds(numbers), plan.deal_seeds(numbers)
        self.batch = Batch(plan.rules, count, autoreset=False)
        # Views of the batch's memory. Its own properties copy every slot, and few may be in play.
        states = fields(raw_states(self.batch))
        self._to_move, self._status = states["to_move"], states["status"]
        self.movers = np.full(count, NOBODY)
        self._lengths = np.zeros(count, np.int64)
        self._actions = np.empty((count, 128), ACTION)
        self._logs = [b""] * count if keeps_logs else []  # as a `View` holds its history
        self._plain_actions = {m.action for m in notation(plan.rules).moves if m.kind != "lock"}
        self._faults: dict[int, Fault] = {}  # by slot
        self._thinking, self._moves = [0.0] * len(plan.entrants), [0] * len(plan.entrants)
        self.deal(np.arange(count))
        self._starters = self.batch.to_move

    @property
    def thinking(self) -> float:
        """The seconds that the bots have spent on moves."""
        return sum(self._thinking)

    def deal(self, slots: Integers) -> None:
        """Take those games to their deals, and set the others aside."""
        self.batch.deal(self._deal_seeds[slots], slots)
        self._lengths[slots], self.movers[:] = 0, NOBODY
        self.movers[slots] = self.seatings[slots, self._to_move[slots]]
        for slot in slots.tolist() if self._logs else ():
            self._logs[slot] = b""

    def seeds(self, slots: Integers) -> Seeds:
        """For a compiled bot's next move in those games."""
        return self._first_seeds[slots] + self._lengths[slots].view(np.uint64)

    def places(self, slots: Integers) -> list[Place]:
        """For a plain bot's next move in those games."""
        seats = zip(slots.tolist(), self._to_move[slots].tolist(), strict=True)
        return [(slot, seat, self._logs[slot]) for slot, seat in seats]

    def play(self, entrant: int, slots: Integers, answer: Answer) -> None:
        """Make an entrant's moves in all the games that wait for it, or forfeit them."""
        self._thinking[entrant] += answer.seconds
        self._moves[entrant] += len(slots)
        if not answer.failures:
            with contextlib.suppress(IllegalMove):
                return self._advance(entrant, slots, np.asarray(answer.actions))
        actions = np.asarray(answer.actions)
        is_good = self.batch.is_legal(actions, slots)
        is_good[list(answer.failures)] = False
        for row in np.flatnonzero(~is_good).tolist():
            slot = int(slots[row])
            self.forfeit(slot, answer.failures.get(row) or self._refusal(slot, int(actions[row])))
        return self._advance(entrant, slots[is_good], actions[is_good]) if is_good.any() else None

    def forfeit(self, slot: int, failure: Failure, seat: int | None = None) -> None:
        """End a game against a seat; by default the seat to move."""
        game = self.batch.game(slot)
        game.forfeit(seat := game.to_move if seat is None else seat)
        self.batch.fill(game, [slot])
        self.movers[slot], self._faults[slot] = NOBODY, Fault(self.numbers[slot], seat, *failure)

    def report(self) -> Played:
        """The finished games. Its `seconds` are those spent here, as on measuring their luck."""
        began = perf_counter()
        batch, plan = self.batch, self._plan
        outcomes = np.zeros(len(batch), OUTCOME)
        outcomes["winner"], outcomes["truncated"] = batch.winner, batch.truncated
        outcomes["starter"], outcomes["turns"] = self._starters, batch.turns
        outcomes["moves"], outcomes["forfeiter"] = self._lengths, NOBODY
        outcomes["forfeiter"][list(self._faults)] = [fault.seat for fault in self._faults.values()]
        actions = luck = b""
        if plan.keeps_moves or plan.luck is not None:
            moves = self._actions[np.arange(self._actions.shape[1]) < self._lengths[:, None]]
            actions = moves.tobytes() if plan.keeps_moves else b""
            luck = plan.measure_luck(self.numbers, moves, self._lengths) if plan.luck else b""
        return Played(
            self.numbers.start,
            outcomes.tobytes(),
            actions,
            sorted(self._faults.values()),
            self._thinking,
            self._moves,
            perf_counter() - began,
            luck,
        )

    def _advance(self, entrant: int, slots: Integers, actions: Integers) -> None:
        """Raises `IllegalMove`, with nothing changed, if any of the actions is illegal."""
        entries = self._entries(slots, actions) if self._logs else []
        self.batch.advance(actions, self.movers == entrant)
        for slot, entry in entries:
            self._logs[slot] += entry
        lengths = self._lengths[slots]
        if lengths[lengths.argmax()] == self._actions.shape[1]:
            self._actions = np.hstack([self._actions, self._actions])
        self._actions[slots, lengths], self._lengths[slots] = actions, lengths + 1
        self.movers[slots] = self.seatings[slots, self._to_move[slots]]
        self.movers[slots[self._status[slots] != RUNNING]] = NOBODY

    def _entries(self, slots: Integers, actions: Integers) -> list[tuple[int, bytes]]:
        """Each slot, with what its action adds to its log."""
        entries = []
        moves = zip(slots.tolist(), self._to_move[slots].tolist(), actions.tolist(), strict=True)
        for slot, seat, action in moves:
            if action in self._plain_actions:
                entries.append((slot, (seat << ACTION_BITS | action).to_bytes(2, "little")))
            else:  # A lock's entry also holds its direction.
                game = self.batch.game(slot)
                game.play(action)
                entries.append((slot, raw_log(game)))
        return entries

    def _refusal(self, slot: int, action: int) -> Failure:
        try:
            self.batch.game(slot).play(action)
        except IllegalMove as error:
            return illegal(error)
        raise AssertionError(f"a batch refuses action {action}, which its game allows")
