"""What an action does."""

from sequence_env.core.cards import can_draw, discard, draw
from sequence_env.core.compiler.decorators import inlined, kernel
from sequence_env.core.compiler.four_sets import which_has
from sequence_env.core.layout import (
    DEAD,
    DRAW,
    DRAWING,
    DRAWING_LATE,
    DRAWN,
    FORFEITED,
    LOCKING,
    NOBODY,
    PASS,
    PLAYING,
    REMOVE,
    RUNNING,
    TRUNCATED,
    WON,
    State,
    Table,
)
from sequence_env.core.legal import (
    lock_action,
    pass_action,
    refresh_dead,
    refresh_legal,
    split_action,
)
from sequence_env.core.lines import claim_chosen, claim_or_ask


@inlined
def _begin_next_turn(rules: Table, game: State) -> None:
    game.turn_seat = game.to_move = rules.next_seat[game.turn_seat]
    game.phase = PLAYING
    game.exchanged = 0


@kernel
def _ask_next_decision(rules: Table, game: State) -> None:
    """Manual drawing: first the seat that waited, then the one that played, then a new turn."""
    if not can_draw(rules, game):
        game.waiting, game.owed_draw = NOBODY, 0
    if game.waiting != NOBODY:
        game.phase, game.to_move = DRAWING_LATE, game.waiting
    elif game.owed_draw:
        game.phase, game.to_move = DRAWING, game.turn_seat
    else:
        _begin_next_turn(rules, game)


@kernel
def _decide_draw(rules: Table, game: State, draws: bool) -> None:
    if draws:
        draw(rules, game, game.to_move)
    if game.phase == DRAWING_LATE:
        game.waiting = NOBODY
        _ask_next_decision(rules, game)
    else:
        game.waiting = NOBODY if draws else game.to_move
        game.owed_draw = 0
        _begin_next_turn(rules, game)


@inlined
def _end_turn(rules: Table, game: State, played: bool) -> None:
    if game.status != RUNNING or game.phase == LOCKING:
        return
    if game.turns >= rules.max_turns:
        game.status = TRUNCATED
    elif rules.manual_draw:
        game.owed_draw = played
        _ask_next_decision(rules, game)
    else:
        if played and can_draw(rules, game):
            draw(rules, game, game.to_move)
        _begin_next_turn(rules, game)


@inlined
def _play_card(rules: Table, game: State, action: int) -> None:
    seat, (kind, cell) = game.to_move, split_action(rules, action)
    discard(rules, game, seat, rules.plays[action].face)
    game.passes = 0
    if kind == REMOVE:
        owner = which_has(game.chips, cell)
        game.chips[owner] ^= rules.cell_bit[cell]
        game.chips_left[owner] += 1
    else:
        team = rules.team_of[seat]
        game.chips[team] |= rules.cell_bit[cell]
        game.chips_left[team] -= 1
        may_ask = (rules.chosen_claims != 0) & (game.turns < rules.max_turns)
        claim_or_ask(rules, game, team, cell, may_ask)
        if game.sequence_counts[team] >= rules.sequences_to_win:
            game.status, game.winner = WON, team
    refresh_dead(rules, game, rules.face_at[cell])


@inlined
def _pass(rules: Table, game: State) -> None:
    game.passes = 0 if game.exchanged else game.passes + 1
    if game.passes >= rules.players:
        game.status = DRAWN


@inlined
def make_move(rules: Table, game: State, action: int) -> None:
    """Make a legal move, and leave `refresh_legal` to the caller."""
    beyond = action - pass_action(rules)
    kind, target = split_action(rules, action)
    if beyond > 0 and game.phase != LOCKING:
        _decide_draw(rules, game, beyond == DRAW - PASS)
    elif beyond < 0 and kind == DEAD:
        discard(rules, game, game.to_move, target)
        draw(rules, game, game.to_move)
        game.exchanged += 1
    else:
        game.turns += beyond <= 0  # a lock is no turn
        if beyond < 0:
            _play_card(rules, game, action)
        elif beyond == 0:
            _pass(rules, game)
        else:
            claim_chosen(rules, game, action - lock_action(rules, 0))
        _end_turn(rules, game, beyond != 0)


@kernel
def apply_action(rules: Table, game: State, action: int) -> None:
    make_move(rules, game, action)
    refresh_legal(rules, game)


@kernel
def forfeit(rules: Table, game: State, seat: int) -> None:
    """End the game against the seat's team. Only between two teams does that leave a winner."""
    game.status, game.forfeiter = FORFEITED, seat
    game.winner = 1 - rules.team_of[seat] if rules.teams == 2 else NOBODY
    refresh_legal(rules, game)
