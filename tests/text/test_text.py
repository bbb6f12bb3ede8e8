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
    **{"free_spaces": False, "draft": 3, "heart": ["e5", "f5"], "breakable": True},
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
            assert str(move) in text.splitlines()[-3]
            assert view.read_move(text.splitlines()[-1].replace("MOVE", str(move))) == move
            assert view.read_move(str(move)) == view.read_move(f"So: **{move}**.") == move
            assert view.read_move(f"{text}\nI choose {str(move).upper()}") == move


HAND = ["7H", "TS", "AS", "J1", "J2", "2S", "QC"]
CHIPS = {"b1": 1, "g9": 1, "c3": 1}
VIEW = se.Game.from_position(CLASSIC, CHIPS, hands=[HAND, []]).view()


def test_locks_and_draws_are_read():
    rules = se.load_rules("kids", claims="choose", draw="manual", sequences_to_win=2)
    game = se.Game.from_position(rules, {"b1": 0, "c1": 0, "e1": 0}, hands=[["giraffe"], []])
    game.play(game.view().read_move("Giraffe to d1, and then draw."))
    for reply in ("lock b1 e1", "I lock e1-b1", "Lock b1, c1, d1 and e1.", "b1 to e1", "lock b1"):
        assert str(game.view().read_move(f"I dislike lock a1 d1. {reply}")) == "lock b1 e1"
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
    prompts, replies = [], iter(["J2 c3", None, "7H on d6.", "no", None, "no"])
    bot = EXAMPLE["LanguageModelBot"](CLASSIC, 0, ask=lambda p: prompts.append(p) or next(replies))
    assert str(bot.choose(VIEW)) == "7H d6"
    assert CLASSIC.describe() in prompts[0] and VIEW.describe() in prompts[0]
    assert "c3 is covered" in prompts[1].removeprefix(prompts[0])
    assert bot.choose(VIEW) in VIEW.legal_moves() and bot.tries_needed == [3, None]
