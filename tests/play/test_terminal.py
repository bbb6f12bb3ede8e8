import io
import sys

import pytest

import sequence_env as se
from sequence_agents.cli import main
from sequence_agents.play.card_table import CardTable
from sequence_agents.play.terminal import Terminal
from sequence_env.opponents import GreedyBot

KIDS = se.load_rules("kids")


@pytest.fixture
def typing(monkeypatch, tmp_path, capsys):
    """Run `sequence play --terminal` on a saved game, with these lines as the keyboard."""
    monkeypatch.chdir(tmp_path)

    def run(game, *lines, seats=("me", "greedy")):
        game.save("start.json")
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        assert main(["play", "--terminal", "--resume", "start.json", "--seats", *seats]) == 0
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(("variant", "draw"), [("classic", "auto"), ("travel", "manual")])
def test_a_whole_game_and_its_review(variant, draw, lobby, monkeypatch, capsys, tmp_path):
    game = se.Game(se.load_rules(variant, first="cut", draw=draw), 5)
    helper, afterwards = GreedyBot(game.rules), iter(["review heuristic", "save", ""])
    monkeypatch.setattr(lobby.menu, "add_installed_bots", lambda: None)
    monkeypatch.setattr(
        "builtins.input",
        lambda: next(afterwards) if game.is_over else str(helper.choose(game.view())).swapcase(),
    )
    Terminal(
        CardTable(game, ["person", "random"], lobby.menu.factories, 0), lobby.menu, tmp_path
    ).run()
    said = capsys.readouterr().out
    assert f"Cut for deal: You {game.cut[0][0]}, random {game.cut[0][1]}" in said
    assert "You won, playing blue!" in said and "the chance to win before each move" in said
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
        ("save start.json", "exists already"),
        ("save nowhere/game.json", "cannot write"),
        ("\x1b[2J \x00", "is not a card"),
    ],
)
def test_a_mistake_gets_help_and_changes_nothing(line, help_, typing):
    game = se.Game.from_position(KIDS, hands=[["fox", "unicorn"], ["dragon"]])
    said = typing(game, line, "save end.json", "quit")
    assert help_ in said and "\x1b" not in said
    assert se.Game.load("end.json").history == []


def test_a_hand_shows_only_after_its_curtain(typing):
    game = se.Game.from_position(KIDS, hands=[["fox"], ["dragon"]], deck=["lion"])
    said = typing(game, "moves", "", "f2", "moves", "board", seats=("me", "me"))
    assert "Player 1 played the fox on f2." in said and "Only ■ Player 2" in said
    assert "dragon" not in said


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
        ("--port 70000", "--port"),
        ("--move-timeout 0", "--move-timeout"),
        ("--seed -1", "seed must be"),
    ],
)
def test_bad_flags_are_refused_before_play(words, cause, played, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    played("kids").save("over.json")
    assert main(["play", "--no-browser", *words.split()]) == 2
    assert cause in capsys.readouterr().err
