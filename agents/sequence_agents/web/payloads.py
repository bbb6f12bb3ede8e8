"""Everything that the browser is told. A hand gets in only through a `hands` argument or a view."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from sequence_agents.play import narration
from sequence_agents.play.adviser import Adviser
from sequence_agents.play.card_table import CardTable
from sequence_agents.play.coach import Advice, Review
from sequence_agents.play.menu import about_bot
from sequence_agents.play.seating import open_hands, people_in, reseat
from sequence_agents.play.set_up import ASKER, complete_lines, line_between, overlap
from sequence_agents.web.guard import MAX_UPLOAD
from sequence_agents.web.lobby import Lobby, OpenFile, Room, in_play
from sequence_env import Move, Rules, View, builtin_variants
from sequence_env.position.shared_facts import PublicState
from sequence_env.record import Record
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
        "claims": rules.claims,
        "colours": max((rules.colours for rules in set_ups), key=len),
        "builtIn": name in builtin_variants(),
    }


def _room(key: str, room: Room) -> Json:
    if isinstance(room, OpenFile):
        return {"key": key, "title": room.file.name, "state": "record", "inPlay": False}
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


def kit(rules: Rules, coaches: Sequence[str]) -> Json:
    """The empty board and the pictures of all its pieces."""
    shown = zip(rules.cells, (card for row in rules.board for card in row), strict=True)
    return {
        "name": rules.name,
        "goal": narration.goal(rules),
        "rows": rules.rows,
        "columns": rules.columns,
        "toWin": rules.sequences_to_win,
        "handSize": rules.hand_size,
        "wild": rules.wild,
        "remove": rules.remove,
        "coaches": coaches,
        "cells": [
            {
                "name": cell,
                "card": card if card in rules.cards else None,
                "title": narration.card_title(card) if card in rules.cards else "free space",
                "tile": _square(cards.tile(rules, card)),
            }
            for cell, card in shown
        ],
        "cards": [
            [
                card,
                {
                    "title": narration.card_title(card),
                    "picture": _card_picture(rules, card),
                    "copies": copies,
                },
            ]
            for card, copies in rules.deck.items()
        ],
        "suits": _suits(rules),
        "back": document(cards.card_back(), 100, cards.CARD_HEIGHT),
        "teams": teams(rules),
    }


def _suits(rules: Rules) -> list[list[str]]:
    """The board's cards in the order in which to look for one: by suit and rank, or by name."""
    suits = [[rank + suit for rank in "23456789TQKA"] for suit in "SHDC"]
    rows = [[card for card in suit if card in rules.board_cards] for suit in suits]
    named = sorted(card for card in rules.board_cards if not any(card in row for row in rows))
    return [row for row in (*rows, named) if row]


def seating(record: Record, bots: Sequence[str]) -> Json:
    """Of a replay: whose hands it may show, and who would play on."""
    found, saved = reseat(record, bots), record.seats or ()
    missing = [seat.name for seat, who in zip(saved, found, strict=False) if who is None]
    return {
        "people": people_in(record),
        "openHands": open_hands(record),
        "unfinished": not record.game.is_over
        and {
            "seats": found,
            "about": [[bot, about_bot(bot)] for bot in bots],
            "missing": [scene.printable(name) for name in dict.fromkeys(missing)],
            "named": bool(saved),
        },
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
        "shared": table.is_shared,
        "revealedAt": table.revealed_at,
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
        "phase": view.phase,
        "moves": [_move(view.rules, move) for move in legal],
        "cards": [
            {"dead": narration.is_dead(view, card), "note": narration.card_note(view, card)}
            for card in (view.hand if playing else [])
        ],
    }


def _move(rules: Rules, move: Move) -> Json:
    plain: Json = {"text": str(move), "kind": move.kind, "card": move.card, "cell": move.cell}
    if move.kind == "lock":
        plain["cells"] = line_between(rules, f"{move.cell} {move.last_cell}")
    return plain


def real_table(adviser: Adviser) -> Json:
    rules, table, set_up = adviser.rules, adviser.table, adviser.position
    complete = complete_lines(rules, table.chips)
    log = [{"team": rules.team_of(seat), "text": text} for seat, text in adviser.story]
    return {
        "stage": adviser.stage,
        "canAdvise": adviser.can_advise,
        "entries": adviser.entries,
        "position": position(table, adviser.names, {ASKER: adviser.hand})
        | {"log": log[-_LOGGED_MOVES:]},
        "turn": _turn(adviser.view) if adviser.can_advise else None,
        "choices": [_move(rules, move) for move in adviser.choices],
        "assumptions": adviser.assumptions,
        "otherLocks": [
            [line for owner, line in complete if owner == team and overlap(line, cells)]
            for team, cells in table.sequences
        ],
        "setUp": {
            "hand": set_up.hand,
            "chips": set_up.chips,
            "locked": set_up.locked,
            "guess": set_up.discards is None,
            "discards": set_up.discards or [],
            "toMove": set_up.to_move,
            "othersHold": set_up.others_hold,
        },
    }


def advice(advice: Advice) -> Json:
    return {
        "chance": advice.win_chance,
        "meaning": advice.meaning,
        "moves": [
            {
                "text": str(move),
                "title": narration.move_title(move),
                "card": move.card,
                "cell": move.card and move.cell,
                "value": advice.value(move),
                "shown": advice.shown(move),
                "rank": rank,
            }
            for move, rank in advice.ranks().items()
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
                "playedValue": decision.advice.shown(decision.played),
                "best": narration.move_title(decision.best),
                "bestValue": decision.advice.shown(decision.best),
                "cost": decision.cost,
            }
            for decision in review.costliest
        ],
    }
