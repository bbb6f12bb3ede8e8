"""Everything that the browser is told. A hand gets in only through a `hands` argument or a view."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from sequence_agents.play import narration
from sequence_agents.play.card_table import CardTable
from sequence_agents.play.coach import Advice, Review
from sequence_agents.web.guard import MAX_UPLOAD
from sequence_agents.web.lobby import Lobby, in_play
from sequence_env import Rules, View
from sequence_env.position.shared_facts import PublicState
from sequence_env.record import RecordFile
from sequence_env.render import cards, chips, scene
from sequence_env.render.lettering import document

Json: TypeAlias = dict[str, Any]

_LOGGED_MOVES = 60


def lobby(lobby: Lobby) -> Json:
    menu = lobby.menu
    return {
        "variants": [_variant(name, set_ups) for name, set_ups in menu.variants.items()],
        "default": menu.default_name,
        "ownBots": lobby.own_bots,
        "maxUpload": MAX_UPLOAD,
        "rooms": [_room(key, room) for key, room in reversed(lobby.rooms.items())],
    }


def _variant(name: str, set_ups: list[Rules]) -> Json:
    rules = set_ups[0]
    shown = (rules.board_cards[0], rules.wild, rules.board_cards[len(rules.board_cards) * 5 // 9])
    return {
        "name": name,
        "about": f"{rules.rows} × {rules.columns}, {rules.line} in a row",
        "cards": [_card_picture(rules, card) for card in shown],
        "setUps": [{"players": rules.players, "teams": rules.teams} for rules in set_ups],
        "manualDraw": rules.draw == "manual",
    }


def _room(key: str, room: CardTable | RecordFile) -> Json:
    if isinstance(room, RecordFile):
        return {"key": key, "title": room.name, "state": "record", "inPlay": False}
    return {
        "key": key,
        "title": f"{room.game.rules.name}: {', '.join(room.names)}",
        "state": f"turn {room.game.turns + 1}" if in_play(room) else "finished",
        "inPlay": in_play(room),
    }


def _card_picture(rules: Rules, card: str) -> str:
    return document(cards.hand_card(rules, card), 100, cards.CARD_HEIGHT)


def _square(shapes: str) -> str:
    return document(shapes, 100, 100)


def teams(rules: Rules) -> list[Json]:
    return [
        {
            "name": rules.colours[team],
            "colour": chips.css(colour),
            "chip": _square(chips.chip(team, colour)),
            "locked": _square(chips.chip(team, colour, locked=True)),
            "veil": _square(chips.veil(colour)),
        }
        for team, colour in enumerate(chips.team_colours(rules))
    ]


def kit(rules: Rules) -> Json:
    """The empty board and the pictures of all its pieces."""
    shown = zip(rules.cells, (card for row in rules.board for card in row), strict=True)
    return {
        "name": rules.name,
        "goal": narration.goal(rules),
        "rows": rules.rows,
        "columns": rules.columns,
        "toWin": rules.sequences_to_win,
        "handSize": rules.hand_size,
        "cells": [
            {
                "name": cell,
                "title": narration.card_title(card) if card in rules.cards else "free space",
                "tile": _square(cards.tile(rules, card)),
            }
            for cell, card in shown
        ],
        "cards": [
            [card, {"title": narration.card_title(card), "picture": _card_picture(rules, card)}]
            for card in rules.cards
        ],
        "back": document(cards.card_back(), 100, cards.CARD_HEIGHT),
        "teams": teams(rules),
    }


def position(state: PublicState, names: Sequence[str], hands: Mapping[int, list[str]]) -> Json:
    rules, last = state.rules, scene.last_play(state)
    seats = zip(names, state.hand_sizes, state.discards, strict=True)
    scores = zip(scene.sequence_counts(state), state.chips_left, strict=True)
    return {
        "chips": state.chips,
        "sequences": [{"team": team, "cells": cells} for team, cells in state.sequences],
        "last": last and {"cell": last[1].cell, "removed": last[1].kind == "remove"},
        "toMove": None if state.is_over else state.to_move,
        "winner": state.winner,
        "outcome": narration.outcome(state, names) if state.is_over else None,
        "deck": state.deck_size,
        "scores": [{"sequences": made, "chipsLeft": left} for made, left in scores],
        "seats": [
            {"name": name, "team": rules.team_of(seat), "held": held, "discards": pile}
            for seat, (name, held, pile) in enumerate(seats)
        ],
        "hands": [{"seat": seat, "cards": held} for seat, held in hands.items()],
        "log": [
            {"team": rules.team_of(seat), "text": f"{names[seat]} {narration.deed(move)}."}
            for seat, move in state.history[-_LOGGED_MOVES:]
        ],
    }


def table(table: CardTable) -> Json:
    game, viewer, stage = table.game, table.viewer, table.stage
    hands = {} if viewer is None else {viewer: game.view(viewer).hand}
    return {
        "stage": stage,
        "version": table.version,
        "people": table.people,
        "notices": table.notices,
        "thinking": round(table.thinking_seconds, 1),
        "position": position(game, table.names, hands),
        "cut": _cut(table) if stage == "cut" else None,
        "turn": _turn(game.view()) if stage == "person" else None,
    }


def _cut(table: CardTable) -> Json:
    """The deck is shuffled again after the cut, so these cards tell nothing of the deal."""
    return {
        "rounds": [list(cut.items()) for cut in table.game.cut],
        "story": narration.cut_story(table.game, table.names),
    }


def _turn(view: View) -> Json:
    legal, playing = view.legal_moves(), view.phase == "play"
    return {
        "prompt": narration.prompt(view),
        "moves": [
            {"text": str(move), "kind": move.kind, "card": move.card, "cell": move.cell}
            for move in legal
        ],
        "cards": [
            {"dead": narration.is_dead(view, card), "note": narration.card_note(view, card)}
            for card in (view.hand if playing else [])
        ],
    }


def advice(advice: Advice) -> Json:
    return {
        "chance": advice.win_chance,
        "moves": [
            {"title": narration.move_title(move), "card": move.card, "cell": move.cell, "value": v}
            for move, v in advice.values.items()
        ],
    }


def review(review: Review) -> Json:
    return {
        "points": [{"step": d.step, "chance": d.win_chance} for d in review.decisions],
        "score": review.score,
        "costliest": [
            {
                "step": decision.step,
                "chance": decision.win_chance,
                "played": narration.move_title(decision.played),
                "best": narration.move_title(decision.best),
                "cost": decision.cost,
            }
            for decision in review.costliest
        ],
    }
