"""Playing in a terminal, with typed moves."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from tabulate import tabulate

from sequence_agents.bots.analysis import Analyst
from sequence_agents.outputs import as_path, check_outputs
from sequence_agents.play import coach, narration
from sequence_agents.play.card_table import CardTable
from sequence_agents.play.jobs import Consultation
from sequence_agents.play.menu import Menu
from sequence_agents.play.records import save_under_new_name
from sequence_agents.play.seating import story
from sequence_env import IllegalMove, View
from sequence_env.errors import InputError, suggest
from sequence_env.moves import fold_card
from sequence_env.position.shared_facts import PublicState
from sequence_env.record import save_game
from sequence_env.render.console import show, wants_colour
from sequence_env.render.scene import printable
from sequence_env.render.text import CHIP_SYMBOLS, board_text
from sequence_env.variants.description import describe_removal

Result = TypeVar("Result")

COMMANDS = {
    "moves": "list the legal moves",
    "board": "show the board and your hand again",
    "discards": "show everyone's discard pile",
    "hint": "the coach's best moves and your chance to win; `hint BOT` names the coach",
    "review": "after the game, your chance over time and the costliest moves",
    "save": "save the game; `save FILE` names the file",
    "resign": "give the game up; at a larger table, you are asked first",
    "help": "show this",
    "quit": "leave",
}
_CLEAR_WITH_SCROLLBACK = "\x1b[H\x1b[2J\x1b[3J"
_HINTS = 5


def say(text: str = "") -> None:
    show(printable(text))


def ask(question: str) -> str:
    show(printable(f"{question}> "), end="")
    return input().strip().lstrip("\ufeff")


def show_board(state: PublicState, names: Sequence[str]) -> None:
    show(f"\n{board_text(state, colour=wants_colour())}")
    if state.rules.draft:
        say(f"Face up: {', '.join(state.draft) or 'none'}")
    for name, cards in zip(names, state.known, strict=True):
        if cards:
            say(f"{name} took {', '.join(cards)}")


def tell_meanings(meanings: Mapping[str, str]) -> None:
    for line in tabulate(meanings.items(), tablefmt="plain").splitlines():
        say(f"  {line}")


def tell_advice(advice: coach.Advice, most: int = _HINTS) -> None:
    say(f"Your chance to win: {advice.win_chance:.1%}. The best moves, with {advice.meaning}:")
    for move, rank in list(advice.ranks().items())[:most]:
        say(f"{rank:>3}. {move!s:<20} {advice.shown(move)}")


class Terminal:
    def __init__(self, table: CardTable, menu: Menu, save_folder: Path) -> None:
        self.table, self.game, self.menu, self.save_folder = table, table.game, menu, save_folder

    def run(self) -> None:
        try:
            self._introduce()
            while not self.game.is_over:
                stages = {"bot": self._bot, "curtain": self._curtain, "person": self._person}
                stages[self.table.stage]()
            show_board(self.game, self.table.names)
            say(narration.outcome(self.game, self.table.names))
            while line := ask("review, save, or Enter to leave"):
                self._obey(line)
        except EOFError:
            say()

    def _introduce(self) -> None:
        table, rules = self.table, self.game.rules
        say(f"Sequence: {rules.name}. {narration.goal(rules)}")
        for seat in range(rules.players):
            say(f"  {self._player(seat)}")
        if table.stage == "cut":
            for cards in self.game.cut:
                cuts = (f"{table.names[seat]} {card}" for seat, card in cards.items())
                say(f"Cut for deal: {', '.join(cuts)}")
            say(narration.cut_story(self.game, table.names))
            table.start()
        say("Type a card and a cell to play, or help.")

    def _player(self, seat: int) -> str:
        team = self.game.rules.team_of(seat)
        return f"{CHIP_SYMBOLS[team]} {self.table.names[seat]} ({self.game.rules.colours[team]})"

    def _tell_moves(self, since: int) -> None:
        for _, sentence in story(self.table.record, self.game, len(self.game.history) - since):
            say(sentence)

    def _bot(self) -> None:
        table = self.table
        version, told, notices = table.version, len(self.game.history), len(table.notices)
        if not table.think().wait(0.5):
            say(f"{table.names[self.game.to_move]} is thinking…")
        while table.version == version:
            table.think().wait(0.1)
            table.settle()
        for notice in table.notices[notices:]:
            say(notice)
        self._tell_moves(told)

    def _curtain(self) -> None:
        seat, history = self.game.to_move, self.game.history
        if history:
            if sys.stdout.isatty():
                show(_CLEAR_WITH_SCROLLBACK if wants_colour() else "\n" * 200, end="")
            self._tell_moves(max(0, len(history) - self.game.rules.players))
        while line := ask(f"Only {self._player(seat)} should look. Press Enter"):
            self._obey(line)
        self.table.reveal()

    def _person(self) -> None:
        version, told = self.table.version, len(self.game.history)
        self._board()
        while self.table.version == version:
            if line := ask(self.table.names[self.game.to_move]):
                self._obey(line)
        self._tell_moves(told)

    def _obey(self, line: str) -> None:
        word, _, rest = line.replace("\t", " ").partition(" ")
        word = {"?": "help", "q": "quit", "exit": "quit"}.get(word.lower(), word.lower())
        try:
            if word not in COMMANDS or self._names_a_move(line):
                self._move(line)
            elif word in ("hint", "review", "save"):
                getattr(self, f"_{word}")(rest.strip())
            else:
                getattr(self, f"_{word}")()
        except (InputError, OSError) as error:
            say(narration.refusal(error))

    def _names_a_move(self, line: str) -> bool:
        """A user's card may be called `save` or `board`."""
        legal = self.game.legal_moves() if self.table.stage == "person" else []
        return line.casefold() in (str(move).casefold() for move in legal)

    def _move(self, line: str) -> None:
        word = line.lower()
        if len(line.split()) > 1 or word in ("pass", "draw", "wait"):
            self.table.play(line)
            return
        view = self._view()
        plays = [move for move in view.legal_moves() if move.cell == word]
        if plays and plays[0].kind in ("card", "lock"):
            self.table.play(plays[0])
        elif plays:  # so that no jack is spent by a slip
            raise IllegalMove(f"To use your {plays[0].card} there, type: {plays[0]}")
        elif view.phase == "take" and (word not in view.rules.cells or line.upper() in view.draft):
            self.table.play(f"take {line}")  # J2 is a card, though j2 is a cell
        elif view.phase != "play":
            raise IllegalMove(f"Type {narration.listing(map(str, view.legal_moves()), 'or')}")
        elif word in view.rules.cells:
            raise IllegalMove(f"None of your cards can go on {word}; `moves` lists those that can")
        elif held := [card for card in view.hand if fold_card(card) == fold_card(word)]:
            raise IllegalMove(f"Name the cell too. {narration.card_note(view, held[0])}")
        else:
            example = f"such as `{view.legal_moves()[0]}`"
            raise IllegalMove(f"Type a move, {example}, or a command; {suggest(word, COMMANDS)}")

    def _view(self) -> View:
        if self.table.stage != "person":
            raise InputError("That needs a hand on show; help lists the commands")
        return self.game.view()

    def _board(self) -> None:
        show_board(self.game, self.table.names)
        if self.table.stage != "person":
            return
        view = self._view()
        say(f"Hand of {self._player(view.seat)}; {view.deck_size} cards in the deck:")
        width, legal = max(map(len, view.hand), default=0), view.legal_moves()
        for card in view.hand:
            cells = [move.cell for move in legal if move.card == card and move.kind == "card"]
            note = " ".join(map(str, cells)) or narration.card_note(view, card)
            say(f"  {card:<{width}}  {note if view.phase == 'play' else ''}".rstrip())
        typed = ", ".join(f"`{move}`" for move in legal if move.card is None or not move.cell)
        say(narration.prompt(view) + (f" Type {typed}." if typed else ""))

    def _moves(self) -> None:
        say(", ".join(map(str, self._view().legal_moves())))

    def _discards(self) -> None:
        for name, pile in zip(self.table.names, self.game.discards, strict=True):
            say(f"{name}: {', '.join(pile) or 'none'}")

    def _help(self) -> None:
        rules = self.game.rules
        cell = next(index for index, face in enumerate(rules.cell_faces) if face == 0)
        card, name = rules.cards[0], rules.cells[cell]
        lines = {
            f"{card} {name}": f"play a card on a cell; `{name}` alone does the same",
            f"{rules.wild} {name}": "put a chip on any open cell",
            f"{rules.remove} {name}": describe_removal(rules).rstrip("."),
            f"dead {card}": "turn in a card whose cells are all covered, and draw another",
            "pass": "when you have no play",
            **({"draw, wait": "after a play"} if rules.draw == "manual" else {}),
            **({"lock b3 f3": "the sequence in a longer run"} if rules.claims == "choose" else {}),
            **({f"take {card}": "take a face-up card, after a play"} if rules.draft else {}),
            **COMMANDS,
        }
        tell_meanings(lines)

    def _consult(self, label: str, work: Callable[[Analyst], Result]) -> Result:
        self.menu.add_installed_bots()
        coaches = self.menu.offers(self.game.rules)[1]
        label = label or coaches[0]
        if label not in coaches:
            raise InputError(f"{label} is no coach for this game; {suggest(label, coaches)}")
        consultation = Consultation(label, self.menu.factories[label], self.game.rules, work)
        say(f"Asking {label}…")
        while not consultation.has_ended(math.inf):
            consultation.job.wait(0.1)  # short waits let Ctrl-C through on Windows
        return consultation.answer()

    def _hint(self, label: str) -> None:
        view = self._view()
        tell_advice(self._consult(label, lambda analyst: coach.assess(analyst, view)))

    def _review(self, label: str) -> None:
        if not self.game.is_over:
            raise InputError("The review comes after the game; try hint")
        seats = self.table.people or range(self.game.rules.players)
        reviews = self._consult(
            label, lambda analyst: [coach.review(analyst, self.game, seat) for seat in seats]
        )
        for seat, review in zip(seats, reviews, strict=True):
            say(f"{self._player(seat)}: the chance to win before each move")
            costliest = review.costliest
            for decision in review.decisions:
                bar = "#" * round(20 * decision.win_chance)
                line = f"{decision.step + 1:>4} {decision.win_chance:>4.0%} {bar:<20}"
                better = f"  costly; better: {decision.best}" * (decision in costliest)
                say(f"{line} {decision.played}{better}")

    def _save(self, name: str) -> None:
        if name:
            path = as_path(name.strip("\"'"))
            check_outputs([("record", path)])
            save_game(path, self.table.record)
        else:
            path = save_under_new_name(self.table.record, self.save_folder)
        say(f"Saved as {path}")

    def _resign(self) -> None:
        self._view()
        if self.game.rules.players == 2:
            self.table.resign()
            return
        say("Giving up ends the game for everyone. Instead, greedy can take your seat.")
        answer = ask("Type end, greedy, or Enter to play on").casefold()
        if answer == "end":
            self.table.resign()
        elif answer == "greedy":
            self.table.leave()
            say(self.table.notices[-1])

    def _quit(self) -> None:
        raise EOFError
