"""A game's whole state as plain data, and back. What comes back is safe for the kernels."""

import re
from typing import Any

import numpy as np

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.entries import one_game
from sequence_env.core.layout import (
    DIRECTIONS,
    DRAWN,
    MAX_CARDS,
    NOBODY,
    RUNNING,
    TRUNCATED,
    fields,
)
from sequence_env.errors import InputError, brief, key_fault
from sequence_env.moves import notation
from sequence_env.observation import PHASES
from sequence_env.position.building import build_position
from sequence_env.position.shared_facts import raw_state
from sequence_env.position.whole_state import WholeState
from sequence_env.support.arguments import check_index
from sequence_env.variants.rules import Rules

_KEYS = (
    *("chips", "sequences", "hands", "discards", "deck", "generator", "turns", "turn_seat"),
    *("phase", "exchanged", "passes", "owed_draw", "waiting", "forfeiter"),
)


def describe(game: WholeState) -> dict[str, Any]:
    state = fields(raw_state(game))[0]
    oldest_first = slice(None, -int(state["discard_count"]) - 1, -1)
    seats, faces = state["discarded_by"][oldest_first], state["pile"][oldest_first]
    discarded = zip(seats.tolist(), faces.tolist(), strict=True)
    claim = [game.rules.cells[state["claim_cell"]], int(state["claim_direction"])]
    return {
        "chips": game.chips,
        "sequences": [list(sequence) for sequence in game.sequences],
        "hands": game.hands,
        # One list for all piles: their order among each other decides the next reshuffle.
        "discards": [[seat, game.rules.cards[face]] for seat, face in discarded],
        "deck": game.deck,
        "generator": f"{int(state['rng']):016x}",
        "turns": game.turns,
        "turn_seat": int(state["turn_seat"]),
        "phase": game.phase,
        "exchanged": int(state["exchanged"]),
        "passes": int(state["passes"]),
        "owed_draw": bool(state["owed_draw"]),
        "waiting": None if state["waiting"] == NOBODY else int(state["waiting"]),
        "forfeiter": game.forfeiter,
        **({"claim": claim} if game.phase == "lock" else {}),
        **({"draft": game.draft, "known": game.known} if game.rules.draft else {}),
    }


def restore(rules: Rules, position: Any) -> Bytes:
    """The state that `describe` gave. Raises `ValueError` or `TypeError` with the cause."""
    is_locking = isinstance(position, dict) and position.get("phase") == "lock"
    keys = _KEYS + ("claim",) * is_locking + ("draft", "known") * bool(rules.draft)
    if fault := key_fault(position, keys):
        raise InputError(f"its fields {fault}")
    state = _restore_cards_and_chips(rules, position)
    record = fields(state)[0]
    generator = position["generator"]
    if not isinstance(generator, str) or not re.fullmatch("[0-9a-f]{16}", generator):
        raise InputError(f"generator must be 16 hexadecimal digits, not {brief(generator)}")
    record["rng"] = int(generator, 16)
    counters = {"turns": rules.max_turns, "exchanged": rules.exchanges, "passes": rules.players}
    for key, most in counters.items():
        record[key] = check_index(key, position[key], most + 1)
    _restore_drawing(rules, position, record)
    if record["status"] == RUNNING and position["passes"] == rules.players:
        record["status"] = DRAWN
    if record["status"] == RUNNING and position["turns"] == rules.max_turns:
        record["status"] = TRUNCATED
    one_game.refresh_one(rules.table, state)
    if is_locking:
        _restore_claim(rules, position, state)
    if position["forfeiter"] is not None:
        if record["status"] != RUNNING:
            raise InputError("a finished game cannot be forfeited")
        seat = check_index("forfeiter", position["forfeiter"], rules.players)
        one_game.forfeit_one(rules.table, state, seat)
    return state


def read_pairs(what: str, pairs: Any, rules: Rules) -> list[tuple[int, str]]:
    """A checked list of [seat, text]."""
    if not isinstance(pairs, list):
        raise TypeError(f"{what} must be a list, not {brief(pairs)}")
    for pair in pairs:
        if not isinstance(pair, list) or len(pair) != 2 or not isinstance(pair[1], str):
            raise TypeError(f"each of {what} must be [seat, text], not {brief(pair)}")
    return [(check_index(f"a seat in {what}", seat, rules.players), text) for seat, text in pairs]


def _restore_cards_and_chips(rules: Rules, position: Any) -> Bytes:
    discarded = read_pairs("discards", position["discards"], rules)
    state = build_position(
        rules,
        chips=position["chips"],
        sequences=position["sequences"],
        hands=position["hands"] or [],
        discards=[[card for by, card in discarded if by == seat] for seat in range(rules.players)],
        deck=position["deck"],
        to_move=check_index("turn_seat", position["turn_seat"], rules.players),
        seed=0,
        is_locking="claim" in position,
        draft=position.get("draft") or [],
        known=position.get("known"),
    )
    record = fields(state)[0]
    if unnamed := int(record["deck_size"]) - len(position["deck"]):
        raise InputError(f"{unnamed} of the {sum(rules.copies)} cards are nowhere")
    for age, (seat, card) in enumerate(discarded, start=1):
        record["pile"][MAX_CARDS - age] = notation(rules).face(card)
        record["discarded_by"][MAX_CARDS - age] = seat
    return state


def _restore_drawing(rules: Rules, position: Any, record: Any) -> None:
    """A seat that may yet draw needs room in its hand, and one deciding now needs a card."""
    phase, owed, waiting = position["phase"], position["owed_draw"], position["waiting"]
    turn_seat = position["turn_seat"]
    if phase not in PHASES or type(owed) is not bool:
        raise InputError(f"phase {brief(phase)} or owed_draw {brief(owed)} has no meaning")
    drawers = [turn_seat] if owed else []
    if waiting is not None:
        if check_index("waiting", waiting, rules.players) != (turn_seat - 1) % rules.players:
            raise InputError("only the seat that played last can be waiting to draw")
        drawers.append(waiting)
    fits = {
        "lock": not owed,
        "play": not owed,
        "draw": owed and waiting is None,
        "late_draw": waiting is not None,
        "take": bool(position.get("draft")) and waiting is None,
    }
    if not fits[phase] or (drawers and rules.draw != "manual" and phase != "take"):
        raise InputError(f"phase {phase!r} does not fit owed_draw, waiting and the draw rule")
    for seat in [*drawers, turn_seat] if phase in ("lock", "take") else drawers:
        if record["hand_sizes"][seat] >= rules.hand_size:
            raise InputError(f"seat {seat} has a card to draw, but its hand is full")
    if "draw" in phase and not (position["deck"] or (rules.reshuffle and position["discards"])):
        raise InputError(f"phase {phase!r} needs a card to draw")
    record["phase"], record["owed_draw"] = PHASES.index(phase), owed
    record["waiting"] = NOBODY if waiting is None else waiting
    record["to_move"] = waiting if phase == "late_draw" else turn_seat


def _restore_claim(rules: Rules, position: Any, state: Bytes) -> None:
    record, claim = fields(state)[0], position["claim"]
    if rules.claims != "choose" or not isinstance(claim, list) or len(claim) != 2:
        raise InputError("phase 'lock' needs claims = 'choose', and a claim [cell, direction]")
    record["claim_cell"] = notation(rules).cell(claim[0])
    record["claim_direction"] = check_index("a claim's direction", claim[1], DIRECTIONS)
    if one_game.list_legal(rules.table, state, np.empty(rules.action_count, np.int16)) < 2:
        raise InputError(f"the chip on {claim[0]} leaves no choice of sequences")
