"""The adviser that the page and `sequence advise` share, and that command."""

import io
import json
import random
import sys

import pytest

import sequence_env as se
from sequence_agents.bots.loading.shipped import FOLDER
from sequence_agents.cli import main
from sequence_agents.play.adviser import Adviser
from sequence_agents.play.set_up import SetUp, read_cards
from sequence_env.errors import InputError

CLASSIC, TRAVEL = (se.load_rules(name, claims="choose") for name in ("classic", "travel"))


def facts(view):
    public = view.chips, view.sequences, view.hand_sizes, view.deck_size, view.to_move, view.phase
    cards = view.unseen, sorted(view.hand), sorted(view.draft), view.known
    return *public, *cards, view.legal_moves(), view.winner


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variant", "overrides"),
    [
        ("kids", {"players": 3, "line": 3, "sequences_to_win": 6, "max_turns": 90}),
        ("travel", {"draw": "manual", "line": 3, "sequences_to_win": 9}),
        ("kids", {"draft": 2, "line": 3, "sequences_to_win": 6, "max_turns": 90}),
        ("travel", {"draft": 3, "line": 3, "sequences_to_win": 9, "breakable": True}),
    ],
)
def test_the_adviser_keeps_step_with_a_real_game(variant, overrides):
    rules, kinds = se.load_rules(variant, claims="choose", **overrides), set()
    for seed in range(3):
        game, chance = se.Game(rules, seed), random.Random(seed)
        set_up = SetUp(hand=game.hands[0], draft=game.draft)
        adviser = Adviser(rules, set_up)
        while not game.is_over:
            move, before = chance.choice(game.legal_moves()), facts(adviser.view)
            assert game.phase == "play" or adviser.choices == game.legal_moves()
            adviser.enter(str(move))
            adviser.undo()
            assert facts(adviser.view) == before
            adviser.enter(move.cell if move.kind in ("card", "remove") else str(move).upper())
            place = game.draft.index(move.card) if move.kind == "take" else None
            game.play(move)
            if adviser.stage == "drew":
                assert adviser.view.chips == game.chips
                adviser.enter(game.hands[0][-1] if place is None else game.draft[place])
            assert facts(adviser.view) == facts(game.view(0))
            assert rules.draft or adviser.view == game.view(0)  # a draft may lie in another order
            kinds.add(move.kind)
        assert Adviser(rules, set_up, adviser.entries).view == adviser.view
    assert kinds >= {"card", "wild", "remove", "dead", "lock"}


@pytest.mark.parametrize(
    "typed",
    [
        "7H TS J2 QC",
        "7h,10♠ ; jd  qc",
        "['7H', '10S', 'JC', 'Q♣']",
        "7 of hearts, 10 of spades Two-eyed jack queen of clubs",
    ],
)
def test_cards_are_read_as_people_type_them(typed):
    assert read_cards(CLASSIC, typed) == ["7H", "TS", "J2", "QC"]


def test_a_cell_alone_means_the_wild_card_only_where_its_own_cannot_be():
    adviser = Adviser(TRAVEL, SetUp(hand=["2S 3S J2"]), ["h6", "4S", "a1"])
    assert adviser.entries == ["J2 h6", "4S", "J2 a1"]
    adviser.enter("b1")
    for impossible in ("3S", "J2", "5S 6S", ""):
        with pytest.raises(InputError):
            adviser.enter(impossible)
    assert adviser.stage == "drew" and sorted(adviser.view.hand) == ["2S", "4S"]


@pytest.mark.parametrize(
    ("typed", "entry"),
    [
        *((typed, "7H d6") for typed in ("7h on D6", "d6, 7♥", "seven of hearts at d6")),
        ("two-eyed jack d6", "J2 d6"),
        ("j2 j2", "J2 j2"),
        ("j2", "TS j2"),
        ("2s", "2S g9"),
        ("3s", "dead 3S"),
    ],
)
def test_moves_are_read_as_people_type_them(typed, entry):
    adviser = Adviser(CLASSIC, SetUp(hand=["AS"], chips=["b1 c1 f9"], to_move=1))
    for unclear in ("J2", "7H", "7H 8H d6", "dead", "on", "k11", "a1"):
        with pytest.raises(se.IllegalMove):
            adviser.enter(unclear)
    adviser.enter(typed)
    assert adviser.entries == [entry]


def test_a_longer_run_is_locked_as_said_or_else_with_a_word():
    run = {"hand": ["AS"], "chips": ["", "b3 c3 d3 e3 f3 g3"]}
    assumed, said = (Adviser(CLASSIC, SetUp(**run, locked=ends)) for ends in ([], ["G3-c3"]))
    assert [adviser.view.sequences[0][1][0] for adviser in (assumed, said)] == ["b3", "c3"]
    assert set(assumed.assumptions) - set(said.assumptions) == {"b3 to f3 is locked as a sequence."}


def test_one_position_as_json(capsys):
    words = ["--hand", "giraffe, fox, lion", "--chips", "b1 c1", "--chips", "c3 d4", "--json"]
    assert main(["advise", "--variant", "kids", "--coach", "search@simulations=50", *words]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["move"], answer["win_chance"], answer["unit"]) == ("giraffe d1", 1, "chance")
    values = [move["value"] for move in answer["moves"]]
    assert len(values) == 6 and values == sorted(values, reverse=True) and values[1] < 1
    assert any("its own card" in sentence for sentence in answer["assumed"])


@pytest.mark.filterwarnings("error:.*plays other rules")
def test_the_advisers_own_choice_of_claims_is_not_warned_of(tmp_path):
    (mine := tmp_path / "mine.safetensors").write_bytes((FOLDER / "kids.safetensors").read_bytes())
    assert main(["advise", "--variant", "kids", "--hand", "fox", "--coach", str(mine)]) == 0


def test_a_game_is_followed_in_the_terminal(monkeypatch, capsys):
    lines = ["fox, lino", "fox", "", "undo", "Fox, lion tiger", "2", "c3", "b1 drew Kangaroo", "z9"]
    lines += ["dragon b1", "undo", "d4", "c1", "fox", "undo", "giraffe", "e2", "giraffe d1"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join([*lines, "quit"])))
    assert main(["advise", "--variant", "kids", "--coach", "heuristic"]) == 0
    said = capsys.readouterr().out
    assert "did you mean 'lion'?" in said and "Taken back: You drew the fox." in said
    assert "  1. giraffe d1           wins" in said and "You won, playing blue!" in said


def test_a_draft_is_followed_in_the_terminal(monkeypatch, capsys):
    lines = ["", "lion, tiger", "c3", "lion", "wolf", "b1 take tiger drew panda", "d3"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join([*lines, "quit"])))
    rules = ["--variant", "kids", "--rule", "draft=2", "--rule", "heart=c3,d3"]
    assert (
        main(["advise", *rules, "--hand", "unicorn unicorn", "--follow", "--coach=heuristic"]) == 0
    )
    said = capsys.readouterr().out
    assert "Face up: wolf, panda\nYou took lion\nPlayer 2 took tiger" in said
    assert "  1. take " in said and "You won by covering the heart" in said


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--hand 7H 7H 7H", "7H appears 3 times"),
        ("--hand 7H --discards 7H 7H", "7H appears 3 times"),
        ("--hand 7X", "is not a card"),
        ("--hand ,", "names no card"),
        ("--hand 2S 3S 4S 5S 6S 7S 8S 9S", "7 cards at most"),
        ("--hand 7H --chips a1", "free space"),
        ("--hand 7H --chips k4", "not a cell"),
        ("--hand 7H --chips b2 --chips b2", "named twice"),
        ("--hand 7H --chips b2 --chips b3 --chips b4", "3 teams"),
        ("--hand 7H --locked b2 f2", "not filled"),
        ("--hand 7H --locked b2 c2", "two ends"),
        ("--hand 7H --others-hold 7 7", "others"),
        ("--hand 7H --coach greedy", "cannot coach"),
        ("--hand 7H --top 0", "--top"),
        ("--variant kids --hand fox --chips b1 c1 d1", "You won"),
        ("--json", "give --hand"),
        ("--hand 7H --draft 2S", "only rules with a draft"),
        ("--variant melbourne --hand 7H", "with --draft"),
        ("--variant melbourne --hand 7H --draft 7H --known --known 7H", "7H appears 3 times"),
    ],
)
def test_what_cannot_be_true_is_refused(words, cause, capsys):
    assert main(["advise", *words.split()]) == 2
    assert cause in capsys.readouterr().err
