"""Playing some of a fixture's games. They are the same whichever others are played beside them."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any

import numpy as np

from sequence_agents.arena.plan import Fixture, Terms
from sequence_agents.arena.played import ACTION, OUTCOME, SAMPLE_GAMES, Fault, Played
from sequence_agents.arena.referee.asking import Asker, seat_plain_bots
from sequence_agents.arena.referee.bot_process import BotProcess
from sequence_agents.arena.referee.failures import Failure, illegal
from sequence_agents.arena.referee.local_bot import Rows
from sequence_agents.workers.processes import sharing_a_core
from sequence_env import Batch, Game
from sequence_env.core.api import NOBODY, Integers, Seeds
from sequence_env.errors import IllegalMove
from sequence_env.players import Player, Table

_PIECE_SECONDS, _QUICK_MOVE = 0.25, 2e-4


class Piece:
    """Games with a plain bot go one after another, and all others side by side.

    Args:
        terms: Of the tournament.
        fixture: Whose games they are.
        games: Their numbers.
        askers: Of the fixture's members, loaded.
    """

    def __init__(self, terms: Terms, fixture: Fixture, games: range, askers: Sequence[Asker]):
        self._terms, self._fixture, self._games, self._askers = terms, fixture, games, askers
        self._outcomes = np.zeros(len(games), OUTCOME)
        self._faults: list[Fault] = []
        self._thinking, self._moves = [0.0] * len(askers), [0] * len(askers)

    def play(self) -> Played:
        began = perf_counter()
        if any(asker.bot.facts.is_plain for asker in self._askers):
            actions, seconds = self._play_in_turn(), perf_counter() - began
        else:
            extra = sum(asker.extra for asker in self._askers)
            actions = self._play_together()
            # Only what grows with the games sizes the next piece. The rest, such as a network's
            # time for a call, is shared among more games in a larger one.
            seconds = max(sum(self._thinking) + sum(one.extra for one in self._askers) - extra, 0)
            seconds *= _PIECE_SECONDS / max(perf_counter() - began - seconds, _PIECE_SECONDS)
        self._outcomes["forfeiter"] = NOBODY
        for fault in self._faults:
            self._outcomes["forfeiter"][fault.game - self._games.start] = fault.seat
        is_kept = self._terms.keeps_moves or self._games.start < SAMPLE_GAMES
        began = perf_counter()
        finished = Played(
            self._games.start,
            self._outcomes.tobytes(),
            actions.tobytes() if is_kept else b"",
            sorted(self._faults),
            self._thinking,
            self._moves,
            seconds,
        ).with_luck(self._terms, self._fixture)
        return finished._replace(seconds=seconds + perf_counter() - began)

    def _play_in_turn(self) -> Any:
        apart = [asker for asker in self._askers if isinstance(asker.bot, BotProcess)]
        is_quick = all(asker.is_quick for asker in apart)
        with sharing_a_core([pid for asker in apart if is_quick and (pid := asker.bot.pid)]):
            played = [action for game in self._games for action in self._play_one(game)]
        for asker, seconds, moves in zip(self._askers, self._thinking, self._moves, strict=True):
            asker.is_quick = seconds < _QUICK_MOVE * moves
        return np.array(played, ACTION)

    def _play_one(self, number: int) -> list[int]:
        fixture, actions = self._fixture, list[int]()
        game, seating = Game(self._terms.rules, fixture.deal_seed(number)), fixture.seating(number)
        starter, seed = game.to_move, int(fixture.move_seeds(range(number, number + 1))[0])
        deal, fault = number // fixture.rotations, seat_plain_bots(self._askers, fixture, number)
        while not (fault or game.is_over):
            view = game.view()
            asker = self._askers[member := seating[view.seat]]
            action, failure, seconds = asker.about(view, "choose", seed + len(actions), deal)
            self._thinking[member] += seconds
            self._moves[member] += 1
            if failure := failure or _refusal(game, action):
                fault = view.seat, failure
            else:
                actions.append(action)
        if fault:
            game.forfeit(fault[0])
            self._faults.append(Fault(number, fault[0], *fault[1]))
        winner = NOBODY if game.winner is None else game.winner
        outcome = winner, NOBODY, game.truncated, starter, game.turns, len(actions)
        self._outcomes[number - self._games.start] = outcome
        return actions

    def _play_together(self) -> Any:
        fixture, games, outcomes = self._fixture, self._games, self._outcomes
        history = max(asker.bot.facts.history_length for asker in self._askers)
        batch = self._batch = Batch(self._terms.rules, len(games), autoreset=False, history=history)
        batch.deal(fixture.deal_seeds(games))
        outcomes["starter"] = batch.to_move
        self._deals = np.arange(games.start, games.stop) // fixture.rotations
        self._log: list[tuple[Integers, Integers]] = []  # of slots, and their actions
        members = [_Member(self._move, member) for member in range(len(self._askers))]
        Table(batch).play_out(fixture.seating_rows(games), members, fixture.move_seeds(games))
        slots, actions = map(np.concatenate, zip(*self._log, strict=True))
        outcomes["winner"], outcomes["truncated"] = batch.winner, batch.truncated
        outcomes["turns"], outcomes["moves"] = batch.turns, np.bincount(slots, None, len(games))
        return actions.astype(ACTION)[np.argsort(slots.astype(np.int16), kind="stable")]

    def _move(self, member: int, slots: Integers, seeds: Seeds) -> Integers:
        """A member's actions in the games that wait for it. It forfeits those that it fails in."""
        asker, batch = self._askers[member], self._batch
        length = asker.bot.facts.history_length
        history = batch.history(slots)[:, -length:] if length else np.empty((len(slots), 0, 2))
        rows = Rows(batch.views(slots), seeds, self._deals[slots], history)
        actions, failures, seconds = asker.choose(rows)
        self._thinking[member] += seconds
        self._moves[member] += len(slots)
        if asker.bot.entrant.is_built_in and not failures:
            self._log.append((slots, actions))
            return actions
        is_good = batch.is_legal(actions, slots)
        is_good[list(failures)] = False
        for row in np.flatnonzero(~is_good).tolist():
            game = batch.game(slot := int(slots[row]))
            failure = failures.get(row) or _refusal(game, int(actions[row]))
            assert failure is not None
            self._faults.append(Fault(self._games[slot], game.to_move, *failure))
            batch.forfeit([slot])
        self._log.append((slots[is_good], actions[is_good]))
        return actions * is_good


class _Member(Player):
    def __init__(self, move: Any, member: int) -> None:
        self._move, self._member = move, member

    def act(self, games: Any, slots: Integers, seeds: Seeds) -> Integers:
        actions: Integers = self._move(self._member, slots, seeds)
        return actions


def _refusal(game: Game, action: int) -> Failure | None:
    """Play the action, or say why not."""
    try:
        game.play(action)
    except IllegalMove as error:
        return illegal(error)
    return None
