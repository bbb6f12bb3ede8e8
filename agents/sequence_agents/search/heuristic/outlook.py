"""What each cell is worth to the seat to move.

A team has some chance to fill each cell, and its chance to fill a window is the product of those.
A cell is worth, to that team, what its windows' chances would add up to if the cell were filled.
Only the mover's hand and public facts are read, so a view and its game give the same answer.
"""

from sequence_agents.search.heuristic.lanes import LANES, load, splat, where
from sequence_agents.search.heuristic.mind import HORIZONS, NEAR, OWN, RIVAL, Mind, Weights
from sequence_env.core import api as core
from sequence_env.core.api import State, Table, Vector, inlined, kernel

_FACE_UP = 0.5  # what a face-up card adds to the odds of its cells, as a share of a held one
_HEART = 2.0  # how much more the heart is worth than a sequence that would win too


@inlined
def is_closing(rules: Table, game: State, team: int) -> bool:
    """Whether the team has made a sequence and needs just one more."""
    return 0 < game.sequence_counts[team] == rules.sequences_to_win - 1


@inlined
def _note_card(rules: Table, mind: Mind, team: int, face: int) -> None:
    mind.held_cells[team] |= rules.cells_of[face]
    if face >= rules.board_faces:
        mind.held_jacks[team][face - rules.board_faces] += 1


@inlined
def _count_cards(rules: Table, game: State, mind: Mind) -> None:
    core.clear(mind.held)
    core.clear(mind.held_cells)
    core.clear(mind.held_jacks)
    first, size = game.to_move * rules.hand_size, game.hand_sizes[game.to_move]
    for slot in range(first, first + size):
        mind.held[game.hands[slot]] += 1
        _note_card(rules, mind, rules.team_of[game.to_move], game.hands[slot])
    mind.unseen_cards = rules.cards - game.discard_count - size - game.draft_size
    mind.face_up_cells = core.EMPTY
    for place in range(game.draft_size):
        mind.face_up_cells |= rules.cells_of[game.draft[place]]
    for seat in range(rules.players if rules.draft else 0):
        if seat != game.to_move:
            for slot in core.known_slots(rules, game, seat):
                _note_card(rules, mind, rules.team_of[seat], game.hands[slot])
                mind.unseen_cards -= 1
    core.count_unseen(rules, game, game.to_move, mind.unseen_copies)
    for cell in range(rules.cells):
        mind.unseen[cell] = mind.unseen_copies[rules.face_at[cell]]


@inlined
def _judge_cells(
    rules: Table, game: State, weights: Weights, mind: Mind, team: int, horizon: int
) -> None:
    """Fill `mind.chance`."""
    is_own = team == rules.team_of[game.to_move]
    outlook, holding = weights.outlook[horizon][OWN if is_own else RIVAL], weights.holding[horizon]
    wild, remove = rules.board_faces, rules.board_faces + 1
    share = 1.0 / (mind.unseen_cards + weights.damping * rules.cards)
    base = outlook.base + outlook.wild_draws * share * mind.unseen_copies[wild]
    removal = outlook.removal + outlook.removal_draws * share * mind.unseen_copies[remove]
    base += holding.wild * mind.held_jacks[team][0]
    removal += holding.remove * mind.held_jacks[team][1]
    filled = game.chips[team] | rules.free
    blocked, protected = core.covered(game) & ~filled, core.protected(rules, game)
    for first in range(0, rules.cells, LANES):
        odds = load(mind.unseen, first) * (outlook.draws * share)
        odds += where(mind.held_cells[team], first, base + holding.card, base)
        if rules.draft:
            odds += where(mind.face_up_cells, first, _FACE_UP * holding.card, 0.0)
        chance = odds / (odds + 1.0) * where(blocked, first, removal / (removal + 1.0), 1.0)
        core.store(
            mind.chance, first, where(filled, first, 1.0, where(protected, first, 0.0, chance))
        )


@inlined
def _judge_windows(rules: Table, mind: Mind, team: int, horizon: int) -> None:
    """Fill `mind.window_chance`, and the team's sums."""
    sums, squares = splat(0.0), splat(0.0)
    for first in range(0, rules.cells, LANES):
        for direction in range(core.DIRECTIONS):
            product = where(mind.open_starts[direction], first, 1.0, 0.0)
            step = rules.steps[direction]
            for index in range(rules.line):
                product *= load(mind.chance, first + index * step)
            core.store(mind.window_chance[direction], core.MAX_CELLS + first, product)
            sums += product
            squares += product * product
    core.store(mind.sums[horizon][team], 0, sums)
    core.store(mind.squares[horizon][team], 0, squares)


@kernel
def _judge_heart(rules: Table, mind: Mind, team: int, horizon: int, weight: float) -> None:
    """It is one more window, in a direction of its own."""
    cells, chance = rules.heart, weight
    while cells:
        chance *= mind.chance[core.lowest(cells)]
        cells = core.without_lowest(cells)
    mind.heart_chance = chance
    mind.sums[horizon][team][0] += chance
    mind.squares[horizon][team][0] += chance * chance


@inlined
def _worth(rules: Table, mind: Mind, first: int, fork: float) -> tuple[Vector, Vector]:
    """The cells' worth as a plain sum, and with `fork` applied to lines that cross there."""
    total, squares = splat(0.0), splat(0.0)
    for direction in range(core.DIRECTIONS):
        along, step = splat(0.0), rules.steps[direction]
        for index in range(rules.line):
            along += load(mind.window_chance[direction], core.MAX_CELLS + first - index * step)
        total += along
        squares += along * along
    if rules.heart:
        along = where(rules.heart, first, mind.heart_chance, 0.0)
        total += along
        squares += along * along
    # A cell with no chance is locked, so nothing reads what dividing by zero leaves there.
    if_filled = 1.0 / load(mind.chance, first)
    strongest = core.root(squares)
    return total * if_filled, (strongest + (total - strongest) * fork) * if_filled


@inlined
def _add_attack(rules: Table, weights: Weights, mind: Mind, horizon: int, stakes: float) -> None:
    outlook = weights.outlook[horizon][OWN]
    for first in range(0, rules.cells, LANES):
        plain, worth = _worth(rules, mind, first, outlook.fork)
        if horizon == NEAR:
            core.store(mind.completing, first, plain)
        chance = load(mind.chance, first)
        placing = worth * (1.0 - chance * outlook.likely) * (stakes * outlook.placing)
        removing = worth * chance * (stakes * outlook.removing)
        keeping = worth * (stakes * weights.holding[horizon].spending)
        core.store(mind.placing, first, load(mind.placing, first) + placing)
        core.store(mind.removing, first, load(mind.removing, first) + removing)
        core.store(mind.keeping, first, load(mind.keeping, first) + keeping)


@inlined
def _add_defence(
    rules: Table, game: State, weights: Weights, mind: Mind, team: int, horizon: int, stakes: float
) -> None:
    outlook = weights.outlook[horizon][RIVAL]
    for first in range(0, rules.cells, LANES):
        worth = _worth(rules, mind, first, outlook.fork)[1] * stakes
        placing = worth * (load(mind.chance, first) * outlook.likely + outlook.placing)
        # A chip that is taken off comes back the sooner, the more of its card are unseen.
        removing = worth * outlook.removing / (load(mind.unseen, first) * weights.refilling + 1.0)
        removing = where(game.chips[team], first, removing, 0.0)
        core.store(mind.placing, first, load(mind.placing, first) + placing)
        core.store(mind.removing, first, load(mind.removing, first) + removing)


@kernel
def survey(rules: Table, game: State, weights: Weights, mind: Mind) -> None:
    """Fill the mind's arrays of cells, and its sums."""
    _count_cards(rules, game, mind)
    core.clear(mind.placing)
    core.clear(mind.removing)
    core.clear(mind.keeping)
    mover = rules.team_of[game.to_move]
    for team in range(rules.teams):
        for direction in range(core.DIRECTIONS):
            mind.open_starts[direction] = core.open_starts(rules, game, team, direction)
        side = OWN if team == mover else RIVAL
        stakes = weights.closing[side] if is_closing(rules, game, team) else 1.0
        if side == RIVAL and team != rules.next_team[mover]:
            stakes *= weights.later_rival
        for horizon in range(HORIZONS):
            _judge_cells(rules, game, weights, mind, team, horizon)
            _judge_windows(rules, mind, team, horizon)
            if rules.heart:
                is_far = game.sequence_counts[team] < rules.sequences_to_win - 1
                weight = _HEART * (max(weights.closing[side], 1.0) if is_far else 1.0)
                _judge_heart(rules, mind, team, horizon, weight)
            if side == OWN:
                _add_attack(rules, weights, mind, horizon, stakes)
            else:
                _add_defence(rules, game, weights, mind, team, horizon, stakes)
