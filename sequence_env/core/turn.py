"""What an action does."""

from sequence_env.core.cards import can_draw, discard, draw
from sequence_env.core.compiler.bitboard import has
from sequence_env.core.compiler.decorators import inlined, kernel, rare
from sequence_env.core.compiler.four_sets import which_has
from sequence_env.core.draft import take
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
    TAKING,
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
from sequence_env.core.lines import break_sequences, claim_chosen, claim_or_ask
from sequence_env.core.winning import end_by_count, has_won, would_win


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


@kernel
def _take_card(rules: Table, game: State, face: int) -> None:
    take(rules, game, game.to_move, face)
    ends_turn = game.owed_draw != 0  # or else it was for a dead card
    game.phase, game.owed_draw = PLAYING, 0
    if game.draft_size == 0:
        end_by_count(rules, game)
    elif ends_turn:
        _begin_next_turn(rules, game)


@inlined
def _exchange(rules: Table, game: State, face: int) -> None:
    discard(rules, game, game.to_move, face)
    game.exchanged += 1
    if rules.draft:
        game.phase = TAKING
    else:
        draw(rules, game, game.to_move)


@inlined
def _end_turn(rules: Table, game: State, played: bool) -> None:
    if game.status != RUNNING or game.phase == LOCKING:
        return
    if game.turns >= rules.max_turns:
        game.status = TRUNCATED
    elif rules.manual_draw:
        game.owed_draw = played
        _ask_next_decision(rules, game)
    elif rules.draft and played:
        game.phase, game.owed_draw = TAKING, 1
    else:
        if played and can_draw(rules, game):
            draw(rules, game, game.to_move)
        _begin_next_turn(rules, game)


@rare
def _goes_on(rules: Table, game: State, team: int, cell: int) -> bool:
    """Whether the game outlasts the new chip on `cell`. If not, nobody chooses what locks."""
    return game.turns < rules.max_turns and not would_win(rules, game, team, cell)


@inlined
def _play_card(rules: Table, game: State, action: int) -> None:
    seat, (kind, cell) = game.to_move, split_action(rules, action)
    discard(rules, game, seat, rules.plays[action].face)
    game.passes = 0
    if kind == REMOVE:
        owner = which_has(game.chips, cell)
        game.chips[owner] ^= rules.cell_bit[cell]
        game.chips_left[owner] += 1
        if rules.breakable and has(game.locked, cell):
            break_sequences(rules, game, owner, cell)
            if has_won(rules, game, owner):  # The two ends of a long run can both lock.
                game.status, game.winner = WON, owner
    else:
        team = rules.team_of[seat]
        game.chips[team] |= rules.cell_bit[cell]
        game.chips_left[team] -= 1
        may_ask = rules.chosen_claims != 0 and _goes_on(rules, game, team, cell)
        claim_or_ask(rules, game, team, cell, may_ask)
        if has_won(rules, game, team):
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
    if rules.draft and game.phase == TAKING:
        _take_card(rules, game, action - rules.first_take)
    elif beyond > 0 and game.phase != LOCKING:
        _decide_draw(rules, game, beyond == DRAW - PASS)
    elif beyond < 0 and kind == DEAD:
        _exchange(rules, game, target)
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
    """Make a legal move in a whole game. A view has no deck to draw from."""
    make_move(rules, game, action)
    refresh_legal(rules, game)


@kernel
def forfeit(rules: Table, game: State, seat: int) -> None:
    """End the game against the seat's team. Only between two teams does that leave a winner."""
    game.status, game.forfeiter = FORFEITED, seat
    game.winner = 1 - rules.team_of[seat] if rules.teams == 2 else NOBODY
    refresh_legal(rules, game)
