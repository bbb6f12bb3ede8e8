"""The set-ups on which the core is checked, and seeded games to check it with."""

import dataclasses
import random

import sequence_env as se

TABLES = [
    ("travel", {}),
    *[("kids", {"players": players}) for players in (2, 3, 4)],
    *[
        ("classic", {"players": players, "teams": teams})
        for players in (2, 3, 4, 6, 8, 9, 10, 12)
        for teams in (2, 3)
        if players % teams == 0
    ],
]

CHOOSING = {"claims": "choose", "draw": "manual", "line": 3, "sequences_to_win": 8}

# Each with the rare events that its games must reach, so that no rule passes unvisited.
HOUSE_RULES = [
    ("travel", {"draw": "manual"}, ["late_draw: draw", "late_draw: wait", "draw: wait"]),
    ("travel", {"draw": "manual", "sequences_to_win": 6}, ["draw: nothing to draw", "drawn"]),
    ("travel", {"draw": "manual", "hand_size": 24}, ["late_draw: nothing to draw"]),
    ("travel", {"reshuffle": True, "sequences_to_win": 5, "max_turns": 90}, ["reshuffle"]),
    ("travel", {"first": "cut", "line": 3, "sequences_to_win": 6}, ["two in one line"]),
    ("travel", {"chip_supply": 4}, ["pass without chips", "drawn"]),
    ("kids", {"players": 3, "draw": "manual", "sequences_to_win": 4}, ["pass", "late_draw: draw"]),
    ("kids", {"players": 4, "first": "cut", "chip_supply": 2}, ["pass without chips", "drawn"]),
    ("kids", {"exchanges": 0, "sequences_to_win": 6, "max_turns": 120}, ["pass"]),
    ("kids", {"exchanges": 2, "sequences_to_win": 6, "max_turns": 120}, ["exchange 2"]),
    ("kids", {"players": 3, "reshuffle": False, "line": 6}, ["drawn"]),
    ("kids", {"players": 3, "max_turns": 7, "first": 2}, ["truncated"]),
    ("kids", {"max_turns": 5, "draw": "manual"}, ["truncated"]),
    ("kids", {"line": 2, "sequences_to_win": 12}, ["two in one line", "won"]),
    ("kids", {"hand_size": 1, "line": 5, "max_turns": 120}, ["exchange 1", "pass"]),
    ("classic", {"sequences_to_win": 9, "max_turns": 150}, ["reshuffle", "a choice of claims"]),
    ("classic", {"players": 6, "teams": 3, "first": "cut", "line": 3, "sequences_to_win": 9}, []),
    ("classic", {"players": 4, "draw": "manual", "exchanges": 2, "line": 6}, ["late_draw: wait"]),
    ("classic", {"players": 12, "chip_supply": 6, "max_turns": 60}, ["pass without chips"]),
    ("classic", {"players": 3, "reshuffle": False, "line": 10}, ["drawn"]),
    ("kids", {"claims": "choose", "line": 3, "sequences_to_win": 6}, ["lock", "won"]),
    (
        "kids",
        {"claims": "choose", "line": 3, "sequences_to_win": 9, "max_turns": 30},
        ["truncated"],
    ),
    ("travel", CHOOSING, ["a second lock", "two in one line", "late_draw: draw"]),
    ("melbourne", {}, ["won by heart", "won by sequences", "a known copy of two"]),
    ("melbourne", {"players": 4}, ["a take for a dead card"]),
    ("kids", {"breakable": True, "line": 3, "sequences_to_win": 12}, ["a lock after a break"]),
    ("travel", CHOOSING | {"breakable": True}, ["a break", "lock"]),
    ("kids", {"free_spaces": False}, ["won"]),
    ("kids", {"heart": ["c3", "d3", "f5"], "claims": "choose"}, ["won by heart"]),
    ("kids", {"players": 3, "draft": 1, "sequences_to_win": 4, "max_turns": 60}, ["reshuffle"]),
    (
        "kids",
        {"players": 3, "draft": 8, "reshuffle": False, "line": 3, "sequences_to_win": 9},
        ["won by draft", "drawn by draft"],
    ),
    ("travel", CHOOSING | {"draw": "auto", "draft": 3, "exchanges": 2}, ["lock", "won by draft"]),
]

SETUPS = [(variant, overrides, ["won"]) for variant, overrides in TABLES] + HOUSE_RULES

# A few that differ in kind, for tests that need not run on all.
SAMPLE = [
    ("travel", {"draw": "manual"}),
    ("kids", {"players": 3, "sequences_to_win": 2, "max_turns": 80}),
    ("classic", {"players": 4, "first": "cut"}),
]
DRAFTING = ("kids", {"players": 3, "draft": 3, "heart": ["b2", "c2", "d4"], "free_spaces": False})
WITH_HOUSE_RULES = [*SAMPLE, DRAFTING, ("melbourne", {"breakable": True, "claims": "choose"})]

BOARDS = {
    "widest": {"rows": 8, "columns": 16, "faces": 128, "line": 4, "players": 12, "teams": 4},
    "tallest": {"rows": 16, "columns": 8, "faces": 32, "line": 16, "players": 2, "teams": 2},
    "one row": {"rows": 1, "columns": 26, "faces": 13, "line": 3, "players": 2, "teams": 2},
    "holes": {"rows": 9, "columns": 9, "faces": 20, "line": 4, "players": 3, "teams": 3, "gap": 7},
}


def made_up_rules(rows, columns, faces, line, players, teams, gap=None):
    """A board that repeats `faces` cards, with a free space every `gap` cells, and a full deck."""
    cells = range(rows * columns)
    shown = ["**" if gap and cell % gap == 0 else f"c{cell % faces}x" for cell in cells]
    copies = min(3, 208 // faces)
    specials = min(48, (216 - copies * faces) // 2, faces // 2)
    return dataclasses.replace(
        se.load_rules("kids"),
        board=tuple(tuple(shown[row * columns :][:columns]) for row in range(rows)),
        copies=(copies,) * faces + (specials, specials),
        players=players,
        teams=teams,
        hand_size=10,
        line=line,
        sequences_to_win=4,
        chip_supply=(60,) * teams,
        colours=("blue", "green", "red", "yellow")[:teams],
        max_turns=130,
    )


def long_run():
    """Seat 0 may break a sequence in the middle of eleven chips. Without f1 they are two."""
    plain = made_up_rules(rows=1, columns=13, faces=13, line=5, players=2, teams=2)
    rules = se.load_rules(plain, breakable=True, sequences_to_win=2, hand_size=1)
    chips = dict.fromkeys(rules.cells[:11], 1)
    return se.Game.from_position(rules, chips, [(1, rules.cells[3:8])], [[rules.remove], ["c0x"]])


def label(value):
    """A pytest id for a set-up's overrides."""
    if isinstance(value, dict):
        return ",".join(f"{key}={setting}" for key, setting in value.items())
    return value if isinstance(value, str) else ""


def random_play(game, seed):
    """Yield the game before each of its random moves, and at its end."""
    rng = random.Random(seed)
    while not game.is_over:
        yield game
        game.play(rng.choice(game.legal_moves()))
    yield game


def finished(game, seed):
    *_, game = random_play(game, seed)
    return game


def midgame(variant, overrides, moves=12, seed=0):
    game = se.Game(se.load_rules(variant, **overrides), seed)
    return next(game for game in random_play(game, seed) if len(game.history) == moves)


def everything(game):
    """All of a game that can be seen from outside, hidden cards included."""
    names = "chips sequences hands discards deck draft known to_move phase turns is_over truncated"
    return {name: getattr(game, name) for name in [*names.split(), "winner", "rewards", "history"]}


def history(game, length, seat=None):
    seat = game.to_move if seat is None else seat
    moves = [[(mover - seat) % game.rules.players, move.action] for mover, move in game.history]
    return ([[-1, -1]] * length + moves)[-length:]


def hands(game, seat=None):
    seat = game.to_move if seat is None else seat
    held = game.hands[seat:] + game.hands[:seat]
    return [[hand.count(card) for card in game.rules.cards] for hand in held]
