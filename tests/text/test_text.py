"""The game in words: true to each variant, silent on hidden cards, and read back from prose."""

import runpy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.setups import SAMPLE, label, random_play

import sequence_env as se

CLASSIC = se.load_rules("classic")
LOCKING = ("kids", {"claims": "choose", "draw": "manual", "line": 3, "sequences_to_win": 6})
LOCK_RULES = se.load_rules(LOCKING[0], **LOCKING[1])
CHANGES = {
    **{"players": 4, "hand_size": 5, "line": 4, "sequences_to_win": 3, "chip_supply": 30},
    **{"colours": ["pink", "teal"], "reshuffle": False, "exchanges": 0, "draw": "manual"},
    **{"first": "cut", "max_turns": 99, "claims": "choose"},
}


def test_every_setting_shows_in_the_rules():
    assert {*CHANGES, "teams"} == set(se.variants.rules.RULES)
    texts = {se.load_rules(**{key: value}).describe() for key, value in CHANGES.items()}
    texts |= {se.load_rules(players=6, teams=teams).describe() for teams in (2, 3)}
    assert len(texts | {CLASSIC.describe()}) == len(CHANGES) + 3
    assert all(text.isascii() and "\x1b" not in text for text in texts)


def test_the_rules_tell_only_of_their_own_variant():
    kids, travel, tiny = (se.load_rules(name).describe() for name in ("kids", "travel", "tiny"))
    assert "4 cells in a row" in kids and "2 of the wild card unicorn" in kids
    assert "jack" not in kids and "wait" not in kids and '"lock' not in kids
    assert "free space" not in travel and "no more cards are drawn" in travel
    assert "dragon" not in tiny and "cannot be exchanged" in tiny


def test_a_view_tells_the_board_the_hand_and_the_moves():
    rules, chips = se.load_rules("kids", sequences_to_win=2), {"b1": 0, "c1": 0, "a2": 0}
    game = se.Game.from_position(rules, chips, hands=[["giraffe"], ["fox", "dragon"]])
    game.play("giraffe d1")
    text = game.view().describe()
    for part in (
        "You are seat 1, and your chips are green",
        "a1: (free space) | b1: tiger [blue, locked] | c1",
        "a2: hippo [blue] | b2: gorilla |",
        "Team blue has 1 sequence (a1 to d1)",
        "- seat 0 (blue): giraffe d1",
        "Your hand: fox, dragon (removes a chip).",
        "Your legal moves: fox f2, fox e5, dragon a2",
    ):
        assert part in text
    assert "legal moves" not in game.view(0).describe()
    game.forfeit()
    assert game.view(0).describe().endswith("seat 1 (green) forfeited.")


@pytest.mark.parametrize(("variant", "overrides"), [*SAMPLE, LOCKING], ids=label)
def test_every_move_of_a_game_is_listed_and_read_back(variant, overrides):
    rules = se.load_rules(variant, **overrides)
    for step, game in enumerate(random_play(se.Game(rules, 2), seed=2)):
        if step % 5 and game.phase != "lock":
            continue
        view = game.view()
        text = view.describe()
        assert text == view.sample(step).view(view.seat).describe()
        for move in view.legal_moves()[:: -(1 + len(view.legal_moves()) // 6)]:
            assert str(move) in text.splitlines()[-1]
            assert view.read_move(str(move)) == view.read_move(f"So: **{move}**.") == move
            assert view.read_move(f"{text}\nI choose {str(move).upper()}") == move


HAND = ["7H", "TS", "AS", "J1", "J2", "2S", "QC"]
CHIPS = {"b1": 1, "g9": 1, "c3": 1}
VIEW = se.Game.from_position(CLASSIC, CHIPS, hands=[HAND, []]).view()


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("I thought of TS j2, but I'll play 7H d6.", "7H d6"),
        ("TS c1 is not there, sorry. Move: `7h → D6`", "7H d6"),
        ("The seven of hearts on square d6 looks best", "7H d6"),
        ("7♥️ at (d6)", "7H d6"),
        ('{"card": "10S", "cell": "j2"}', "TS j2"),
        ("Card: 7H\nCell: d6", "7H d6"),
        ("TS J2", "TS j2"),
        ("j2 j2", "J2 j2"),
        ("as b3", "AS b3"),
        ("my two-eyed jack to e5", "J2 e5"),
        ("Jack of diamonds at e5!", "J2 e5"),
        ("I use the wild card on e5", "J2 e5"),
        ("Use J1 to remove the chip on c3", "J1 c3"),
        ("7H d6 is weak. I cover e5 with my J2", "J2 e5"),
        ("7H d6 with J2 in reserve", "7H d6"),
        ("7H d6, as d7 is open, and I keep QC, J2", "7H d6"),
        ("7H d6, so that they cannot use j2, j3 or remove c3", "7H d6"),
        ("Wait, 7H d6 and pass the turn. Then I draw.", "7H d6"),
        ("7H d6, and I discard the 7H", "7H d6"),
        ("First I turn in my 2S.", "dead 2S"),
        ("dead card: 2♠", "dead 2S"),
    ],
)
def test_the_last_move_is_found_in_prose(reply, move):
    assert str(VIEW.read_move(reply)) == move


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "names no move; write one in full, such as '"),
        ("I would go for d6, or play a heart on e5", "names no move"),
        ("7H d6. No, better: 8H i4", "holds no 8H"),
        ("7H d6. No, better: 7H c4", "c4 shows 6C; 7H is on i5 and d6"),
        ("7H d6 or rather 7H k11", "not a cell"),
        ("7H d6? No, I pass.", "only a player with no play may pass"),
        ("J2 c3", "c3 is covered"),
        ("J2 J1", "j1 is a free space"),
        ("dead 7H", "not dead"),
        ("draw", "only with draw = 'manual'"),
    ],
)
def test_an_illegal_last_move_is_refused_with_its_reason(reply, reason):
    with pytest.raises(se.IllegalMove, match=reason):
        VIEW.read_move(reply)


def test_locks_and_draws_are_read():
    rules = se.load_rules("kids", claims="choose", draw="manual", sequences_to_win=2)
    game = se.Game.from_position(rules, {"b1": 0, "c1": 0, "e1": 0}, hands=[["giraffe"], []])
    game.play(game.view().read_move("Giraffe to d1, and then draw."))
    for reply in ("lock b1 e1", "I lock e1-b1", "Lock b1, c1, d1 and e1.", "b1 to e1", "lock b1"):
        assert str(game.view().read_move(f"Not lock a1 d1. {reply}")) == "lock b1 e1"
    with pytest.raises(se.IllegalMove, match="choose between 'lock a1 d1' and 'lock b1 e1'"):
        game.view().read_move("lock b1 b4")
    with pytest.raises(se.IllegalMove, match="the turn of seat 0"):
        game.view(1).read_move("pass")
    game.play("lock b1 e1")
    assert str(game.view().read_move("Why wait? I will draw a card")) == "draw"


def test_a_users_names_are_read(tmp_path):
    names = [
        "red fox",
        "fox",
        "b2",
        "on",
        "1",
        "狐",
        "pie (hot)",
        "lock",
        "crêpe",
        "🍎",
        "x_y",
        "<b>",
    ]
    path = tmp_path / "odd.toml"
    settings = "deck = {copies = 2, wild = 1}\nline = 3\nhand_size = 1"
    path.write_text(f"board = {[names[:6], names[6:]]}\n{settings}", "utf-8")
    rules = se.load_rules(path, claims="choose")
    for card in rules.cards[:-1]:
        view = se.Game.from_position(rules, hands=[[card], []]).view()
        for move in view.legal_moves():
            assert view.read_move(f"Let me think. I play {move}!") == move


WORDS = [
    "7H",
    "d6",
    "J2",
    "j1",
    "dead",
    "lock",
    "pass",
    "with",
    "turn",
    "fox",
    "on",
    ",",
    "\n",
    "(",
]


LOCK_GAMES = (game for seed in range(9) for game in random_play(se.Game(LOCK_RULES, seed), seed))
LOCK_VIEW = next(game.view() for game in LOCK_GAMES if game.phase == "lock")


@settings(max_examples=200)
@given(
    st.text() | st.lists(st.sampled_from(WORDS)).map(" ".join), st.sampled_from([VIEW, LOCK_VIEW])
)
def test_any_reply_gives_a_legal_move_or_a_reason(reply, view):
    try:
        assert view.read_move(reply) in view.legal_moves()
    except se.IllegalMove as reason:
        assert 10 < len(str(reason)) < 400


EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "language_model.py"))


def test_the_example_bot_sends_an_illegal_move_back_with_the_reason():
    prompts, replies = [], iter(["J2 c3", "Then 7H on d6.", "no", "no", "no"])
    bot = EXAMPLE["LanguageModelBot"](CLASSIC, 0, ask=lambda p: prompts.append(p) or next(replies))
    assert str(bot.choose(VIEW)) == "7H d6"
    assert CLASSIC.describe() in prompts[0] and VIEW.describe() in prompts[0]
    assert "c3 is covered" in prompts[1].removeprefix(prompts[0])
    assert bot.choose(VIEW) in VIEW.legal_moves() and bot.tries_needed == [2, None]
