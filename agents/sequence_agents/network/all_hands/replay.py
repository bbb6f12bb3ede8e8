"""Replaying games to add up their luck.

A card's luck is the value with that card, less the mean value over the cards that it could have
been. It counts when its holder next decides, since until then nobody's move can depend on it. At
that moment it is any of the deck's cards and of the others not yet looked at, with equal chances.
A face-up card counts at the next decision, whoever makes it.
So each term has mean zero, whatever the bots do and however wrong the value is.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.all_hands.forward import (
    Matrix,
    Survey,
    judge,
    judge_with_card,
    new_survey,
    pool,
    read_position,
)
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Integers, Seeds, State, Table, entry, inlined, kernel

# A game just after its mover has looked at one more card, or is to decide with no new one.
MOMENT = np.dtype(
    [
        ("game", core.STATE),
        ("shown", "u1", core.MAX_PLAYERS),  # how many of each hand's cards have been looked at
        ("unturned", "<i8"),  # a bit for each place of the draft that has not
        ("scores", "<f4", core.MAX_TEAMS),  # the value, until `_blend_targets` has run
        ("luck", "<f8", core.MAX_TEAMS),  # of that card
    ]
)
moment_at, _new_moment = core.accessor("Moment", MOMENT), core.scratch("Moment", MOMENT)


@kernel
def _look_at_card(rules: Table, weights: Matrix, survey: Survey, now: Any) -> None:
    game, seat = now.game, now.game.to_move
    read_position(rules, now, weights, survey)
    could_be = game.deck_size + survey.unread[0] + survey.unread[1]
    is_face_up, card = now.unturned != 0, 0
    if is_face_up:
        last = 0
        for place in range(game.draft_size):
            if now.unturned >> place & 1:
                last, could_be = place, could_be + 1
        card = game.draft[last]
        now.unturned ^= 1 << last
    else:
        card = game.hands[seat * rules.hand_size + now.shown[seat]]
        survey.unread[0] -= 1
        now.shown[seat] += 1
    pool(rules, game, weights, survey)
    for face in range(rules.board_faces + 2):
        if survey.hidden[face]:
            judge_with_card(rules, game, weights, survey, face, is_face_up)
            share = (face == card) - survey.hidden[face] / could_be
            for team in range(rules.teams):
                now.luck[team] += share * survey.scores[team]
                if face == card:
                    now.scores[team] = survey.scores[team]


@inlined
def _judge_as_it_is(rules: Table, weights: Matrix, survey: Survey, now: Any) -> None:
    read_position(rules, now, weights, survey)
    pool(rules, now.game, weights, survey)
    judge(rules, now.game, weights, survey)
    for team in range(rules.teams):
        now.scores[team] = survey.scores[team]


@inlined
def _blend_targets(rules: Table, ended: State, moments: Bytes, decay: float) -> None:
    """Turn a game's values into TD(λ) returns, with the luck of the later cards taken out."""
    for team in range(rules.teams):
        target = core.score(rules, ended, team)
        for index in range(len(moments) - 1, -1, -1):
            moment = moment_at(moments, index)
            value, moment.scores[team] = moment.scores[team], target
            target = decay * target + (1 - decay) * value - moment.luck[team]


@inlined
def _has_unseen_card(now: Any) -> bool:
    return now.unturned != 0 or now.shown[now.game.to_move] < now.game.hand_sizes[now.game.to_move]


@inlined
def _follow(rules: Table, now: Any, action: int) -> None:
    game, seat, face_up = now.game, now.game.to_move, now.game.draft_size
    if game.deck_size == 0:  # A reshuffle would mix two decks' cards among the hidden.
        core.copy_record(now.shown, game.hand_sizes)
    now.shown[seat] -= action < core.pass_action(rules)
    if action >= rules.first_take:
        now.shown[seat] += 1
        now.unturned = 1 << core.place_in_draft(game, action - rules.first_take)
    core.apply_action(rules, game, action)
    if game.draft_size < face_up:
        now.unturned = 0


@entry
def replay(
    table: Bytes,
    weights: Matrix,
    seeds: Seeds,
    actions: Integers,
    lengths: Integers,
    mask: Bytes,
    luck: NDArray[np.float64],
    moments: Bytes,
    decay: float,
) -> int:
    """Add each game's luck to `luck`, [games, teams], and fill `moments` unless it is empty.

    Returns how many moments there were, or minus one less the game that has an illegal move.
    """
    rules, survey, now = core.table_at(table, 0), new_survey(), _new_moment()
    game, played, kept, opening = now.game, 0, 0, _new_moment()
    for row in range(len(seeds)):
        core.clear(now)
        core.deal(rules, game, seeds[row])
        now.unturned = (1 << rules.draft) - 1
        first, last, first_kept = played, played + lengths[row], kept
        if row and seeds[row] == seeds[row - 1] and not len(moments):  # the same first hand again
            now.shown[game.to_move], now.unturned = rules.hand_size, 0
            for team in range(rules.teams):
                luck[row, team] = opening.luck[team]
        # A seat that forfeits has seen its card. To skip that term would bias the others.
        while game.status == core.RUNNING:
            while True:
                core.clear(now.luck)
                if _has_unseen_card(now):
                    _look_at_card(rules, weights, survey, now)
                elif len(moments):
                    _judge_as_it_is(rules, weights, survey, now)
                for team in range(rules.teams):
                    luck[row, team] += now.luck[team]
                if kept < len(moments):
                    core.copy_record(moment_at(moments, kept), now)
                    kept += 1
                if not _has_unseen_card(now):
                    break
            if played == first:
                for team in range(rules.teams):
                    opening.luck[team] = luck[row, team]
            if played == last:
                break
            action = actions[played]
            core.write_mask(rules, game, mask)
            if not (0 <= action < len(mask) and mask[action]):
                break
            _follow(rules, now, action)
            played += 1
        if played != last:
            return -1 - row
        _blend_targets(rules, game, moments[first_kept:kept], decay)
    return kept
