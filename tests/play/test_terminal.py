import io
import sys
from pathlib import Path

import pytest

import sequence_env as se
from sequence_agents.bots.loading.shipped import FOLDER
from sequence_agents.cli import main
from sequence_agents.play.card_table import CardTable
from sequence_agents.play.menu import Menu
from sequence_agents.play.terminal import Terminal
from sequence_env.opponents import GreedyBot
from sequence_env.record import Record, RecordFile, Seat, dumps, save_game, save_games

KIDS = se.load_rules("kids")


@pytest.fixture
def typing(monkeypatch, tmp_path, capsys):
    """Run `sequence play --terminal` on a saved game, with these lines as the keyboard."""
    monkeypatch.chdir(tmp_path)

    def run(game, *lines, seats=("me", "greedy")):
        save_game("start.json", game)
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        seating = ["--seats", *seats] if seats else []
        assert main(["play", "--terminal", "--resume", "start.json", *seating]) == 0
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(("variant", "draw"), [("melbourne", "auto"), ("travel", "manual")])
def test_a_whole_game_and_its_review(variant, draw, monkeypatch, capsys, tmp_path):
    game = se.Game(se.load_rules(variant, first="cut", draw=draw), 5)
    helper, afterwards = GreedyBot(game.rules), iter(["review heuristic", "save", ""])
    menu = Menu()
    for name in ("random", "heuristic"):
        menu.add_bot(name)
    monkeypatch.setattr(menu, "add_installed_bots", lambda: None)
    monkeypatch.setattr(
        "builtins.input",
        lambda: next(afterwards) if game.is_over else str(helper.choose(game.view())).swapcase(),
    )
    Terminal(CardTable(Record(game), ["person", "random"], menu.factories, 0), menu, tmp_path).run()
    said = capsys.readouterr().out
    assert f"Cut for deal: You {game.cut[0][0]}, random {game.cut[0][1]}" in said
    assert ", playing blue!" in said and "the chance to win before each move" in said
    assert se.Game.load(tmp_path / f"{variant}-1.json").history == game.history


@pytest.mark.parametrize(
    ("line", "help_"),
    [
        ("fxo f2", "did you mean 'fox'?"),
        ("fox a2", "fox is on f2 and e5"),
        ("fox z9", "from a1 to g6"),
        ("lion e2", "holds no lion"),
        ("fox", "The fox goes on f2 or e5."),
        ("b1", "type: unicorn b1"),
        ("dead fox", "not dead while f2 is open"),
        ("pass", "only a player with no play"),
        ("hlep", "did you mean 'help'?"),
        ("review", "after the game"),
        ("save notes.txt", "something other than an earlier record"),
        ("save nowhere/game.json", "cannot write"),
        ("\x1b[2J \x00", "is not a card"),
    ],
)
def test_a_mistake_gets_help_and_changes_nothing(line, help_, typing):
    game = se.Game.from_position(KIDS, hands=[["fox", "unicorn"], ["dragon"]])
    Path("notes.txt").write_text("mine")
    Path("end.json").write_text(dumps(se.Game(KIDS, 0), pretty=True))
    said = typing(game, line, "save end.json", "quit")
    assert help_ in said and "\x1b" not in said
    assert se.Game.load("end.json").view() == game.view()
    assert Path("notes.txt").read_text() == "mine"


def test_a_hand_shows_only_after_its_curtain(typing):
    game = se.Game.from_position(KIDS, hands=[["fox"], ["dragon"]], deck=["lion"])
    said = typing(game, "moves", "", "f2", "moves", "board", seats=("me", "me"))
    assert "Player 1 played the fox on f2." in said and "Only ■ Player 2" in said
    assert "dragon" not in said


def test_a_saved_game_keeps_its_seats(typing, played, monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    game = played("kids", moves=2, players=3)
    seats = (Seat("random"), Seat("search@simulations=2"), Seat("person", person=True))
    typing(Record(game, seats), "save ~/named.json", "quit", seats=None)
    typing(game, "save ~/unnamed.json", "quit", seats=None)
    assert RecordFile("named.json").record(0).seats == seats
    assert [seat.person for seat in RecordFile("unnamed.json").record(0).seats] == [0, 0, 1]
    assert (
        se.Game.load("named.json").history == se.Game.load("unnamed.json").history == game.history
    )


def test_moves_stay_their_makers_when_others_play_on(typing, played):
    saved = Record(played("kids", moves=2), [Seat("Ada", person=True), Seat("random")])
    typing(saved, "save later.json", "quit", seats=("me", "greedy"))
    taken_over = Seat("greedy", since=2, earlier=(Seat("random"),))
    assert RecordFile("later.json").record(0).seats == (saved.seats[0], taken_over)


def test_a_lock_is_chosen_and_a_seat_is_left(typing):
    rules = se.load_rules("kids", players=3, claims="choose", line=3, sequences_to_win=2)
    hands = [["unicorn"], ["fox"], ["lion"]]
    game = se.Game.from_position(rules, chips={"b2": 0, "c2": 0, "e2": 0}, hands=hands)
    lines = ["", "unicorn d2", "a1", "c2", "", "resign", "", "resign", "greedy"]
    said = typing(game, *lines, seats=["me"] * 3)
    assert "Type `lock b2 d2`, `lock c2 e2`." in said and "Player 1 locked c2 to e2." in said
    assert said.count("ends the game for everyone") == 2 and "greedy played the fox" in said


def test_a_player_with_only_choose_batch(typing, tmp_path):
    (tmp_path / "first.py").write_text(
        "class First:\n"
        "    def __init__(self, rules, seed): ...\n"
        "    def choose_batch(self, observations, masks, seeds): return masks.argmax(axis=1)\n"
    )
    game = se.Game.from_position(KIDS, hands=[["fox"], ["lion"]])
    said = typing(game, "quit", seats=["first.py:First", "me"])
    assert "First played the fox on f2." in said and "failed" not in said


def test_one_moment_of_a_file_is_opened_in_the_page(played, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("uvicorn.Server.run", lambda server, sockets: None)
    monkeypatch.setattr("sequence_agents.play.menu.Menu.add_installed_bots", lambda menu: None)
    save_games("many.jsonl", [played("kids", seed=seed) for seed in range(3)])
    flags = "--open many.jsonl --game 2 --move 0 --seat 0 --coach heuristic --port 0 --no-browser"
    assert main(["play", *flags.split()]) == 0
    assert "&number=2&move=0&seat=0&coach=heuristic\n" in capsys.readouterr().out


def test_a_console_without_unicode_gets_letters(monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), "ascii")
    monkeypatch.setattr(sys, "stdout", console)
    monkeypatch.setattr(sys, "stdin", io.StringIO(""))
    assert main(["play", "--terminal", "--seats", "me", "greedy", "--seed", "1"]) == 0
    assert b"O You (blue)" in console.buffer.getvalue() and b" 2S " in console.buffer.getvalue()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--seats me gredy", "did you mean 'greedy'?"),
        ("--bot missing.py:Bot", "missing.py"),
        ("--variant kid", "did you mean 'kids'?"),
        ("--players 4 --seats me greedy", "each of the 4 seats"),
        ("--resume over.json", "is over"),
        ("--resume over.json --variant kids", "its own rules"),
        ("--open missing.json", "missing.json"),
        ("--resume foreign.json", "loads no code"),
        ("--open over.json --game 1", "no game 1"),
        ("--open over.json --move 999", "the move must be from 0"),
        ("--open over.json --seat 2", "--seat"),
        ("--open over.json --coach greedy", "cannot coach"),
        ("--open foreign.json --seat 1", "secret"),
        ("--move 3", "goes with --open"),
        ("--port 70000", "--port"),
        ("--move-timeout 0", "--move-timeout"),
        ("--seed -1", "seed must be"),
    ],
)
def test_bad_flags_are_refused_before_play(words, cause, played, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    played("kids").save("over.json")
    seats = [Seat("person", person=True), Seat("ppo@weights=over.json")]
    save_game("foreign.json", Record(played("kids", moves=2), seats))
    assert main(["play", "--no-browser", *words.split()]) == 2
    assert cause in capsys.readouterr().err


def test_a_face_up_card_is_taken_by_its_name(typing):
    rules = se.load_rules("kids", draft=2)
    game = se.Game.from_position(rules, hands=[["fox"], ["whale"]], draft=["lion", "tiger"])
    said = typing(game, "f2", "e2", "wolf", "Lion", "quit")
    assert "Face up: lion, tiger" in said and "You took the lion." in said
    assert said.count("take tiger") == 2 and "wolf" in said.partition("not allowed")[2]


def test_a_network_is_played_on_the_variant_that_it_learnt(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("quit\n"))
    weights = str(FOLDER / "kids.safetensors")
    assert main(["play", "--terminal", "--rule", "first=0", "--bot", weights]) == 0
    assert "Sequence: kids." in capsys.readouterr().out
