"""Everything that the browser is told. A hand gets in only through a `hands` argument or a view."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import segno

from sequence_agents.play import coach, narration
from sequence_agents.play.adviser import Adviser
from sequence_agents.play.card_table import CardTable
from sequence_agents.play.coach import Advice, Review
from sequence_agents.play.records import saved_games
from sequence_agents.play.seating import open_hands, people_in, reseat, screen_names, story
from sequence_agents.play.set_up import ASKER, complete_lines, line_between, overlap
from sequence_agents.web.guard import MAX_UPLOAD
from sequence_agents.web.lobby import Lobby, OpenFile, in_play
from sequence_env import Move, Rules, View, builtin_variants
from sequence_env.position.editing import Editor
from sequence_env.position.shared_facts import PublicState
from sequence_env.record import Record
from sequence_env.render import cards, chips, scene
from sequence_env.render.lettering import document
from sequence_env.variants.names import BLOCKED, FREE

Json: TypeAlias = dict[str, Any]

_LOGGED_MOVES, _LISTED_SAVES = 60, 20
_NO_CARD = {FREE: "free space", BLOCKED: "blocked cell"}


def lobby(lobby: Lobby) -> Json:
    menu, link = lobby.menu, lobby.phone_link
    return {
        "variants": [
            _variant(name, set_ups) | {"entered": name in menu.boards}
            for name, set_ups in menu.variants.items()
        ],
        "default": menu.default_name,
        "ownBots": lobby.own_bots,
        "maxUpload": MAX_UPLOAD,
        "phoneCode": link and segno.make_qr(link).svg_data_uri(scale=5, light="#fff"),
    }


def games(lobby: Lobby) -> Json:
    """Those that are open and those that are saved, each with the newest first."""
    saved = saved_games(lobby.save_folder)[:_LISTED_SAVES]
    return {
        "rooms": [_room(lobby, key) for key in reversed(lobby.opened)],
        "saved": [{"name": path.name, "time": path.stat().st_mtime} for path in saved],
    }


def _variant(name: str, set_ups: list[Rules]) -> Json:
    rules = set_ups[0]
    shown = (rules.board_cards[0], rules.wild, rules.board_cards[len(rules.board_cards) * 5 // 9])
    about = f"{rules.rows} × {rules.columns}, {rules.line} in a row"
    return {
        "name": name,
        "about": about + ", draft" * bool(rules.draft),
        "cards": [_card_picture(rules, card) for card in shown],
        "setUps": [{"players": rules.players, "teams": rules.teams} for rules in set_ups],
        "manualDraw": rules.draw == "manual",
        "claims": rules.claims,
        "draft": rules.draft,
        "colours": max((rules.colours for rules in set_ups), key=len),
        "builtIn": name in builtin_variants(),
    }


def _room(lobby: Lobby, key: str) -> Json:
    room, (number, time) = lobby.rooms[key], lobby.opened[key]
    if isinstance(room, OpenFile):
        title, state = room.file.name, "replay"
    else:
        title = f"{room.game.rules.name}: {', '.join(room.names)}"
        state = f"turn {room.game.turns + 1}" if in_play(room) else "finished"
    title = f"{number}. {title}"
    return {"key": key, "title": title, "state": state, "time": time, "inPlay": in_play(room)}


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
    return {
        "name": rules.name,
        "goal": narration.goal(rules),
        "rules": rules.describe(),
        "rows": rules.rows,
        "columns": rules.columns,
        "toWin": rules.sequences_to_win,
        "handSize": rules.hand_size,
        "reshuffle": rules.reshuffle,
        "draft": rules.draft,
        "wild": rules.wild,
        "remove": rules.remove,
        "coaches": coaches,
        "cells": [
            {
                "name": cell,
                "card": card if card in rules.cards else None,
                "title": _NO_CARD.get(card) or narration.card_title(card),
                "tile": _square(cards.tile(rules, card)),
                "heart": cell in rules.heart and _square(cards.heart_mark()),
            }
            for cell, card in rules.shown.items()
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
            "seats": [who or bots[0] for who in found],
            "missing": [scene.printable(name) for name in dict.fromkeys(missing)],
            "named": bool(saved),
        },
    }


def position(
    state: PublicState,
    names: Sequence[str],
    hands: Mapping[int, list[str]],
    log: Sequence[tuple[int, str]],
) -> Json:
    rules, last = state.rules, scene.last_play(state)
    if last and (last[1].cell in state.chips) == (last[1].kind == "remove"):
        last = None  # it has been corrected since
    seats = zip(names, state.hand_sizes, state.discards, state.known, strict=True)
    scores = zip(scene.sequence_counts(state), state.chips_left, strict=True)
    return {
        "chips": state.chips,
        "sequences": [{"team": team, "cells": cells} for team, cells in state.sequences],
        "last": last and {"cell": last[1].cell, "removed": last[1].kind == "remove"},
        "toMove": None if state.is_over else state.to_move,
        "winner": state.winner,
        "outcome": narration.outcome(state, names) if state.is_over else None,
        "deck": state.deck_size,
        "draft": state.draft,
        "scores": [{"sequences": made, "chipsLeft": left} for made, left in scores],
        "seats": [
            {"name": name, "team": rules.team_of(seat), "held": n, "discards": pile, "known": known}
            for seat, (name, n, pile, known) in enumerate(seats)
        ],
        "hands": [{"seat": seat, "cards": held} for seat, held in hands.items()],
        "log": [{"team": rules.team_of(seat), "text": text} for seat, text in log],
    }


def frame(record: Record, step: int | None, seats: Sequence[int]) -> Json:
    """Of a replay, with the move that came next. By default, the last."""
    steps = coach.last_step(record.game)
    step = steps if step is None else step
    game = coach.position_at(record.game, step)
    hands, log = {seat: game.hands[seat] for seat in seats}, story(record, game, _LOGGED_MOVES)
    coming = record.game.history[len(game.history) :]
    return {
        "position": position(game, screen_names(record, step), hands, log),
        "played": _move(game.rules, coming[0][1]) if coming else None,
        "step": step,
        "steps": steps,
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
        "paused": table.is_paused,
        "notices": table.notices,
        "thinking": round(table.thinking_seconds, 1),
        "position": position(game, table.names, hands, story(table.record, game, _LOGGED_MOVES)),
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
    rules, view = adviser.rules, adviser.view
    complete = complete_lines(rules, view.chips)
    return {
        "stage": adviser.stage,
        "canAdvise": adviser.can_advise,
        "accepted": len(adviser.entries),
        "position": position(
            view, adviser.names, {ASKER: view.hand}, adviser.story[-_LOGGED_MOVES:]
        ),
        "turn": _turn(view) if adviser.can_advise else None,
        "choices": [_move(rules, move) for move in adviser.choices],
        "guessed": len(Editor(view).guesses),
        "otherLocks": [
            [line for owner, line in complete if owner == team and overlap(line, cells)]
            for team, cells in view.sequences
        ],
    }


def advice(advice: Advice) -> Json:
    return {
        "chance": advice.win_chance,
        "meaning": advice.meaning,
        "moves": [
            {
                "text": str(move),
                "kind": move.kind,
                "title": narration.move_title(move),
                "card": move.card,
                "cell": move.card and move.cell,
                "value": advice.value(move),
                "shown": advice.shown(move),
                "rank": rank,
                "mistake": advice.is_mistake(move),
            }
            for move, rank in advice.ranks().items()
        ],
    }


def review(review: Review, record: Record) -> Json:
    return {
        "points": [{"step": d.step, "chance": d.win_chance} for d in review.decisions],
        "score": review.score,
        "costliest": [
            {
                "step": decision.step,
                "chance": decision.win_chance,
                "by": screen_names(record, decision.step)[decision.seat],
                "played": narration.move_title(decision.played),
                "playedValue": decision.advice.shown(decision.played),
                "best": narration.move_title(decision.best),
                "bestValue": decision.advice.shown(decision.best),
                "cost": decision.cost,
            }
            for decision in review.costliest
        ],
    }
