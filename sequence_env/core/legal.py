"""The legal actions. They are worked out once a move and kept in the state, as bitboards."""

import numpy as np

from sequence_env.core.compiler.bitboard import EMPTY, Bitboard, count, has, nth, only_if
from sequence_env.core.compiler.byte_lists import unions
from sequence_env.core.compiler.decorators import inlined
from sequence_env.core.compiler.four_sets import nth_among
from sequence_env.core.compiler.records import clear
from sequence_env.core.draft import draft_choices, place_in_draft, take_action
from sequence_env.core.layout import (
    CARD,
    DEAD,
    DRAW,
    LOCKING,
    NOBODY,
    PASS,
    PLAYING,
    REMOVE,
    RUNNING,
    TAKING,
    WAIT,
    WILD,
    State,
    Table,
)
from sequence_env.core.lines import claimable_starts
from sequence_env.core.rng import below

MAY_PASS = 1
MAY_DRAW_OR_WAIT = 1 << (DRAW - PASS) | 1 << (WAIT - PASS)
MAY_LOCK = 2 << (WAIT - PASS)
MAY_TAKE = 2 * MAY_LOCK


@inlined
def covered(game: State) -> Bitboard:
    """The cells with any team's chip."""
    return game.chips[0] | game.chips[1] | game.chips[2] | game.chips[3]


@inlined
def protected(rules: Table, game: State) -> Bitboard:
    """The chips that no card can remove."""
    return EMPTY if rules.breakable else game.locked


@inlined
def removable(rules: Table, game: State, team: int) -> Bitboard:
    """The chips that the team's remove card could take."""
    return covered(game) & ~(game.chips[team] | protected(rules, game))


@inlined
def targets(rules: Table, game: State, team: int, face: int) -> Bitboard:
    """The cells where the team could play a card now, if it has a chip left."""
    if face > rules.board_faces:
        return removable(rules, game, team)
    return (rules.reach[face][CARD] | rules.reach[face][WILD]) & ~covered(game)


@inlined
def action_number(rules: Table, kind: int, target: int) -> int:
    """The action of a kind up to DEAD on a cell or face."""
    return kind * rules.cells + target


@inlined
def pass_action(rules: Table) -> int:
    """The number of `pass`; `draw` and `wait` follow it."""
    return DEAD * rules.cells + rules.board_faces


@inlined
def lock_action(rules: Table, start: int) -> int:
    """The action that locks the window from that cell."""
    return pass_action(rules) + 1 + 2 * rules.manual_draw + start


@inlined
def lock_choices(rules: Table, game: State) -> Bitboard:
    """The first cells of the windows among which the mover must choose now, if any."""
    if game.legal_other != MAY_LOCK:
        return EMPTY
    team = rules.team_of[game.to_move]
    return claimable_starts(rules, game, team, game.claim_cell, game.claim_direction)


@inlined
def split_action(rules: Table, action: int) -> tuple[int, int]:
    """The kind and the cell or face of an action below `pass`."""
    return rules.plays[action].kind, rules.plays[action].target


@inlined
def refresh_dead(rules: Table, game: State, face: int) -> None:
    """Once a chip has come to, or gone from, a cell that shows `face`."""
    is_dead, alone = not rules.cells_of[face] & ~covered(game), rules.reach[face][DEAD]
    game.dead_faces = game.dead_faces & ~alone | only_if(is_dead, alone)


@inlined
def refresh_legal(rules: Table, game: State) -> None:
    """Work out `game.legal`: after a move, or after a hand was changed directly."""
    if game.status != RUNNING or game.phase != PLAYING:
        clear(game.legal)
        asked = MAY_LOCK if game.phase == LOCKING else MAY_DRAW_OR_WAIT
        asked = MAY_TAKE if game.phase == TAKING else asked
        game.legal_other = asked if game.status == RUNNING else 0
        return
    seat, team = game.to_move, rules.team_of[game.to_move]
    # What the hand could do on any board: its cards' cells, its jacks' cells, and its faces.
    shown, wild, remove, held = unions(
        rules.reach, game.hands, seat * rules.hand_size, game.hand_sizes[seat], rules.hand_size
    )
    placeable = ~covered(game) if game.chips_left[team] else EMPTY
    has_cards = game.deck_size + rules.reshuffle + rules.draft > 0
    may_exchange = (game.exchanged < rules.exchanges) & has_cards
    playable = shown & placeable
    wild &= placeable
    remove &= removable(rules, game, team)
    game.legal[CARD] = playable
    game.legal[WILD] = wild
    game.legal[REMOVE] = remove
    game.legal[DEAD] = only_if(may_exchange, held & game.dead_faces)
    game.legal_other = 0 if playable | wild | remove else MAY_PASS


@inlined
def is_legal(rules: Table, game: State, action: int) -> bool:
    """Whether the mover may play the action. Any integer is safe."""
    beyond = action - pass_action(rules)
    if action < 0:
        return False
    if beyond >= 0:
        if action >= rules.first_take:
            face = action - rules.first_take
            return game.legal_other == MAY_TAKE and place_in_draft(game, face) != NOBODY
        start = action - lock_action(rules, 0)
        if start < 0:
            return game.legal_other >> beyond & 1 != 0
        return has(lock_choices(rules, game), start)
    kind, target = split_action(rules, action)
    return has(game.legal[kind], target)


@inlined
def random_action(rules: Table, game: State, bits: np.uint64) -> int:
    """A uniformly random legal action; `pass` once the game is over."""
    plays = count(game.legal[CARD]) + count(game.legal[WILD]) + count(game.legal[REMOVE])
    total = plays + count(game.legal[DEAD])
    if plays == 0:
        if game.legal_other == MAY_DRAW_OR_WAIT:
            return pass_action(rules) + DRAW - PASS + below(bits, 2)
        if game.legal_other == MAY_LOCK:
            starts = lock_choices(rules, game)
            return lock_action(rules, nth(starts, below(bits, count(starts))))
        if rules.draft and game.legal_other == MAY_TAKE:
            places = draft_choices(game)
            return take_action(rules, game.draft[nth(places, below(bits, count(places)))])
        rank = below(bits, total + 1)
        if rank == total:
            return pass_action(rules)
    else:
        rank = below(bits, total)
    kind, target = nth_among(game.legal, rank)
    return action_number(rules, kind, target)
