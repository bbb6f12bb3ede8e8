"""Observations and information states, as strings and as tensors."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pyspiel
from numpy.typing import NDArray

from sequence_env.adapters.openspiel.kernels import FACE_UP
from sequence_env.adapters.openspiel.playthrough import CUT, Cut, Drawn, Moved, Playthrough
from sequence_env.core.api import DIRECTIONS, fields
from sequence_env.errors import InputError
from sequence_env.observation import observation_layout
from sequence_env.position.shared_facts import raw_state
from sequence_env.support.arguments import check_index
from sequence_env.variants import Rules

_MOST_ONE_HOT = 8192  # features; a longer history is written in binary


def count_decisions(rules: Rules) -> int:
    """A bound on the players' moves in one game."""
    cards, asked = sum(rules.copies), 2 * (rules.draw == "manual")
    with_take = 1 + bool(rules.draft)
    by_turns = rules.max_turns * ((1 + rules.exchanges) * with_take + asked)
    # With no reshuffle each card is discarded once, and each discard restarts the round of passes.
    by_cards = cards * (with_take + asked) + (cards + 1) * (rules.players + 1)
    moves = by_turns if rules.reshuffle else min(by_turns, by_cards)
    # Each lock makes a sequence. If those can be lost, each play may ask in every direction.
    locks = rules.teams * rules.sequences_to_win
    if rules.breakable:
        locks = DIRECTIONS * min(moves, rules.max_turns)
    return moves + locks * (rules.claims == "choose")


def describe_table(playthrough: Playthrough) -> str:
    """All that is public now."""
    game, awaited = playthrough.game, playthrough.awaited
    state = fields(raw_state(game))[0]
    if awaited:
        dealing = "turning a card up" if awaited[0] >= FACE_UP else f"dealing to seat {awaited[0]}"
        status = "cutting for deal" if awaited[0] == CUT else dealing
    else:
        status = "over" if game.is_over else f"seat {game.to_move} to {game.phase}"
    waiting = f", seat {state['waiting']} waits to draw" if state["waiting"] >= 0 else ""
    piles = {f"discards {seat}": pile for seat, pile in enumerate(game.discards)}
    if game.rules.draft:
        piles |= {f"known {seat}": sorted(cards) for seat, cards in enumerate(game.known)}
        piles["draft"] = sorted(game.draft)
        status += " for a dead card" * (game.phase == "take" and not state["owed_draw"])
    return "\n".join(
        [
            f"turn {game.turns}, {status}{waiting}",
            f"exchanged: {state['exchanged']}, passes: {state['passes']}",
            "chips: " + " ".join(f"{cell}={team}" for cell, team in game.chips.items()),
            "sequences: " + ", ".join(f"{'-'.join(c)}={team}" for team, c in game.sequences),
            f"hand sizes: {game.hand_sizes}, deck: {game.deck_size}",
            *(f"{name}: {', '.join(pile)}" for name, pile in piles.items()),
        ]
    )


class Observer:
    """OpenSpiel's observer protocol. `dict` names the parts of `tensor`.

    Only a single seat's full view has a tensor; every other type of observation is a string.
    """

    def __init__(self, rules: Rules, kind: pyspiel.IIGObservationType) -> None:
        self._rules, self._recalls, self._public = rules, kind.perfect_recall, kind.public_info
        self._private = kind.private_info
        self._layout = observation_layout(rules)
        self.tensor: NDArray[np.float32] | None = None
        self.dict: dict[str, NDArray[np.float32]] = {}
        if not self._public or self._private != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return
        shapes: dict[str, tuple[int, ...]] = {"observation": (self._layout.size,)}
        if self._recalls:
            moves, cards = (codes.shape[1] for codes in self._codes)
            shapes |= {
                "seat": (rules.players,),
                "first_seat": (rules.players,),
                "moves": (count_decisions(rules), moves),
                "own_draws": (self._most_draws, cards),  # and the cards that are turned up
            }
        ends = np.cumsum([np.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        for (name, shape), part in zip(shapes.items(), np.split(self.tensor, ends), strict=False):
            self.dict[name] = part.reshape(shape)

    def set_from(self, state: pyspiel.State, player: int) -> None:
        if self.tensor is None:
            return
        playthrough, parts = self._read(state), self.dict
        self.tensor.fill(0)
        parts["observation"][:] = playthrough.game.view(player).observation() * self._layout.scale
        if not self._recalls:
            return
        events = playthrough.events
        parts["seat"][player] = 1
        if playthrough.awaited[:1] != (CUT,):
            cut = events and isinstance(events[0], Cut)
            parts["first_seat"][events[0].seat if cut else playthrough.origin[0].to_move] = 1
        moves = [event.move.action for event in events if type(event) is Moved]
        drawn = (event for event in events if type(event) is Drawn)
        draws = [event.face for event in drawn if event.seat == player or event.seat >= FACE_UP]
        parts["moves"][: len(moves)] = self._codes[0][moves]
        parts["own_draws"][: len(draws)] = self._codes[1][draws]

    def string_from(self, state: pyspiel.State, player: int) -> str:
        player = check_index("player", player, self._rules.players)
        playthrough, cards = self._read(state), self._rules.cards
        seen, lines = self._seats_seen(player), []
        if self._private == pyspiel.PrivateInfoType.SINGLE_PLAYER:
            lines.append(f"seat {player}")
        if not self._recalls:
            lines += [describe_table(playthrough)] * self._public
            hands = playthrough.game.hands
            return "\n".join([*lines, *(f"hand {s}: {', '.join(sorted(hands[s]))}" for s in seen)])
        for event in playthrough.events:
            if type(event) is Drawn and event.seat in seen:
                lines.append(f"{event.seat} gets {cards[event.face]}")
            elif self._public and type(event) is Drawn and event.seat >= FACE_UP:
                lines.append(f"{cards[event.face]} is turned up")
            elif self._public and type(event) is Moved:
                lines.append(f"{event.seat}: {event.move}")
            elif self._public:
                lines.append(f"{event.seat} {'starts' if type(event) is Cut else 'gets a card'}")
        return "\n".join(lines)

    def _read(self, state: pyspiel.State) -> Playthrough:
        rules = state._playthrough.game.rules
        if rules is not self._rules and rules != self._rules:
            raise InputError(f"this observer was made for other rules than the state's {rules!r}")
        return state._playthrough

    def _seats_seen(self, player: int) -> range:
        if self._private == pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return range(player, player + 1)
        return range(self._rules.players * (self._private == pyspiel.PrivateInfoType.ALL_PLAYERS))

    @property
    def _most_draws(self) -> int:
        rules = self._rules
        dealt = rules.hand_size + rules.draft
        return dealt + count_decisions(rules) if rules.reshuffle else sum(rules.copies)

    @cached_property
    def _codes(self) -> tuple[NDArray[Any], ...]:
        """A row for each action, and one for each face. No row is all zeros."""
        sizes = self._rules.action_count, len(self._rules.cards)
        if count_decisions(self._rules) * sizes[0] + self._most_draws * sizes[1] <= _MOST_ONE_HOT:
            return tuple(np.eye(size) for size in sizes)
        return tuple(np.arange(1, n + 1)[:, None] >> np.arange(n.bit_length()) & 1 for n in sizes)
