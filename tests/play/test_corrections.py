"""Correcting a game at a real table: nothing else that was entered is lost."""

import contextlib
import random

import pytest

import sequence_env as se
from sequence_agents.play.adviser import Adviser
from sequence_agents.play.set_up import SetUp
from sequence_env.errors import InputError

CLASSIC = se.load_rules("classic", claims="choose")
HAND = "7H J2 2S 3S 4S 5S 6S"
RUN = "b3 c3 d3 f3 g3"  # which e3 makes longer than a sequence


def joined(*entries, chips=("d4", "e7"), rules=CLASSIC, to_move=0):
    return Adviser(rules, SetUp(hand=[HAND], chips=chips, to_move=to_move), entries)


def facts(adviser):
    view = adviser.view
    public = view.chips, view.sequences, view.hand_sizes, view.deck_size, view.to_move
    cards = [sorted(pile) for pile in (view.hand, view.draft, *view.known)]
    return *public, adviser.stage, view.unseen, cards, adviser.choices


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("slip", "meant"), [("J2 h8", "J2 h9"), ("QS j3", "QS b5"), ("QS j3", "KS j4")]
)
def test_moving_a_chip_gives_the_game_that_was_meant(slip, meant, order):
    moving = [f"fix chip {slip[3:]} off", f"fix chip {meant[3:]} 2"][::order]
    assert facts(joined("J2 b2", "AS", slip, *moving)) == facts(joined("J2 b2", "AS", meant))


def test_the_wrong_card_of_ones_own_is_corrected_before_the_draw():
    fixes = ["fix chip c1 1", "fix chip b1 off", "fix hand - 3S", "fix hand + 2S"]
    assert facts(joined("2S b1", *fixes)) == facts(joined("3S c1"))
    assert facts(joined("2S b1", *fixes, "AS")) == facts(joined("3S c1", "AS"))


def test_a_missed_move_is_added():
    fixes = ["fix chip j3 2", "fix next 1"]
    assert facts(joined("2S b1", "AS", *fixes)) == facts(joined("2S b1", "AS", "QS j3"))


def test_the_turns_exchange_stays_used():
    adviser = joined("dead 2S", "AS", "fix chip a2 2", chips=("b1 g9", "c1 f9"))
    assert "dead" not in {move.kind for move in adviser.choices}
    adviser.enter("fix chip j3 2")
    with pytest.raises(InputError, match="no exchange is left"):
        adviser.enter("dead 3S")


@pytest.mark.parametrize("mover", [0, 1])
def test_a_lock_stays_open_unless_its_run_is_gone(mover):
    table = {"chips": [RUN, ""][:: 1 - 2 * mover], "to_move": mover}
    assert joined("J2 e3", "fix chip a2 1", **table).choices == joined("J2 e3", **table).choices
    moving = ["fix chip e3 off", f"fix chip h8 {mover + 1}"]
    assert facts(joined("J2 e3", *moving, **table)) == facts(joined("J2 h8", **table))


def test_a_win_by_a_slip_is_corrected():
    table = {"chips": ["", RUN], "to_move": 1, "rules": se.load_rules(sequences_to_win=1)}
    assert joined("J2 e3", **table).stage == "over"
    moving = ["fix chip e3 off", "fix chip h8 2"]
    assert facts(joined("J2 e3", *moving, **table)) == facts(joined("J2 h8", **table))


def at_melbourne(*entries, chips=()):
    set_up = SetUp(hand=["7H J2 2S 3S 4S 5S"], chips=chips, draft=["AS AH AD AC J1"], to_move=1)
    return Adviser(se.load_rules("melbourne", claims="choose"), set_up, entries)


def test_a_wrong_take_and_a_wrong_card_turned_up_are_corrected():
    fixes = ["known 2 - AS", "draft - AH", "draft + AS", "known 2 + AH", "draft - KS", "draft + KH"]
    corrected = at_melbourne("b1", "AS", "KS", *(f"fix {fix}" for fix in fixes))
    assert facts(corrected) == facts(at_melbourne("b1", "AH", "KH"))


@pytest.mark.parametrize(
    ("chips", "cell", "stage"), [("e5 f5 e6", "f6", "over"), (RUN, "e3", "lock")]
)
def test_a_take_follows_once_a_heart_or_a_lock_is_corrected_away(chips, cell, stage):
    assert at_melbourne(f"J2 {cell}", chips=["", chips]).stage == stage
    corrected = at_melbourne(
        f"J2 {cell}", f"fix chip {cell} off", "fix chip h8 2", chips=["", chips]
    )
    assert facts(corrected) == facts(at_melbourne("J2 h8", chips=["", chips]))


def test_a_draft_ends_once_the_real_deck_is_said_to_be_empty():
    adviser = at_melbourne("b1", "AS", "fix deck empty")
    for entry in ("d6", "AH", "j3", "AD", "c1", "AC", "j4"):
        adviser.enter(entry)
    assert (adviser.stage, adviser.view.draft) == ("take", ["J1"])
    adviser.enter("J1")
    assert adviser.view.ending == "draft"


def test_a_refusal_says_that_a_reshuffle_can_be_told():
    adviser = joined("fix discards + QS", "fix discards + QS", to_move=1)
    with pytest.raises(InputError, match="If they were reshuffled"):
        adviser.enter("QS j3")
    adviser.enter("fix reshuffled")
    adviser.enter("QS j3")
    assert adviser.view.deck_size == 104 - 14 - 1


@pytest.mark.parametrize("draw", ["auto", "manual"])
@pytest.mark.parametrize("variant", ["kids", "travel"])
def test_a_joined_game_is_followed_past_the_end_of_the_real_deck(variant, draw):
    rules, told = se.load_rules(variant, draw=draw, sequences_to_win=9), 0
    for seed in range(4):
        game, chance = se.Game(rules, seed), random.Random(seed)

        def choose(game=game, chance=chance):
            return chance.choice([move for move in game.legal_moves() if move.kind != "wait"])

        while game.turns < 24 or game.phase != "play" or game.to_move:
            game.play(choose())
        setting_up = [f"fix chip {cell} {team + 1}" for cell, team in game.chips.items()]
        setting_up += [f"fix locked {line[0]} {line[-1]}" for _, line in game.sequences]
        adviser = Adviser(rules, SetUp(), setting_up + [f"fix hand + {c}" for c in game.hands[0]])
        while game.turns < 70 and not game.is_over:
            move, deck = choose(), game.deck_size
            game.play(move)
            adviser.enter(str(move))
            if game.deck_size > deck:
                told += adviser.view.deck_size != game.deck_size + (adviser.stage == "drew")
                adviser.enter("fix reshuffled")
            if adviser.stage == "drew":
                adviser.enter(game.hands[0][-1])
            if not (game.deck_size or rules.reshuffle) and adviser.view.deck_size:
                told += 1
                adviser.enter("fix deck empty")
            view = adviser.view
            assert (view.to_move, view.phase, view.is_over) == (
                game.to_move,
                game.phase,
                game.is_over,
            )
            assert (sorted(view.hand), view.hand_sizes) == (sorted(game.hands[0]), game.hand_sizes)
    assert told >= 2


@pytest.mark.parametrize("house", [{"draw": "manual"}, {"draft": 2, "heart": "c3,d3,c4"}])
@pytest.mark.parametrize("variant", ["kids", "travel"])
def test_any_corrections_leave_a_game_that_can_go_on(variant, house):
    rules = se.load_rules(variant, claims="choose", line=3, sequences_to_win=4, **house)
    chance, adviser, stages = random.Random(1), Adviser(rules, SetUp()), set()
    for _ in range(700):
        card, cell = chance.choice(rules.cards), chance.choice(rules.cells)
        fixes = [f"chip {cell} {who}" for who in ("1", "2", "off", "off")] + [
            f"next {len(card) % 2 + 1}"
        ]
        places = ["hand", "discards", *["draft", "known 1", "known 2"] * bool(rules.draft)]
        fixes += [f"{place} {sign} {card}" for place in places for sign in "+-"]
        fixes += [f"holds 2 {chance.randrange(8)}", chance.choice(["reshuffled", "deck empty"])]
        moves = [str(move) for move in adviser.choices] or [cell, card]
        with contextlib.suppress(InputError):
            adviser.enter(chance.choice([f"fix {chance.choice(fixes)}", chance.choice(moves)]))
        view, game = adviser.view, adviser.view.sample(0)
        stages.add(adviser.stage)
        piles = *game.hands, *game.discards, game.deck, game.draft
        cards = [card for pile in piles for card in pile]
        assert sorted(cards) == sorted(c for c, copies in rules.deck.items() for _ in range(copies))
        assert max(view.hand_sizes) <= rules.hand_size
        assert adviser.stage in ("over", "drew") or game.legal_moves()
        if view.is_over:
            adviser = Adviser(rules, SetUp())
    assert stages >= {"play", "drew", *(["take"] if rules.draft else ["draw", "lock"])}


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("fix chip k4 off", "not a cell"),
        ("fix chip a1 1", "free space"),
        ("fix chip b2 3", "one of"),
        ("fix hand + AS", "7 cards at most"),
        ("fix hand - AS", "holds no AS"),
        ("fix discards - AS", "no AS is in"),
        ("fix holds 1 6", "your own hand"),
        ("fix holds 2 8", "from 0 to 7"),
        ("fix locked b3 f3", "not filled"),
        ("fix deck empty", "fix reshuffled"),
    ],
)
def test_a_correction_that_cannot_be_changes_nothing(typed, cause):
    adviser = joined()
    with pytest.raises(InputError, match=cause):
        adviser.enter(typed)
    assert adviser.entries == []
