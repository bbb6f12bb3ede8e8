"""Following a game at a real table in a terminal."""

from __future__ import annotations

import contextlib
import dataclasses
import re

from sequence_agents.bots.analysis import Analyst
from sequence_agents.play import coach, narration
from sequence_agents.play.adviser import Adviser
from sequence_agents.play.corrections import fixes
from sequence_agents.play.set_up import ASKER, SetUp, open_position, read_cards
from sequence_agents.play.terminal import ask, say, show_board, tell_advice, tell_meanings
from sequence_env import Rules
from sequence_env.errors import InputError

_LEAVING = ("quit", "exit", "q")
_HELP = {
    "a cell": "its own card was played there; on a chip, the chip was taken off",
    "a card": "it was played on its one open cell; with none, it was turned in",
    "a card and a cell": "for a wild card, or where it could be either cell",
    "pass": "the player had no play",
    "undo": "take the last entry back",
    "board": "show the board, your hand and the advice again",
    "history": "list the entries",
    "assumed": "what had to be assumed",
    "quit": "leave",
}


def follow(rules: Rules, set_up: SetUp, analyst: Analyst, most: int) -> None:
    """Ask for what the set-up lacks, and then for every move, until `quit` or the input's end.

    Args:
        rules: Of the game.
        set_up: Who moves next is asked, and the hand too if there is none.
        analyst: The coach.
        most: How many moves to show.
    """
    try:
        while True:
            adviser = Adviser(rules, _complete(rules, set_up))
            _Follower(adviser, analyst, most).run()
    except EOFError:
        say()


def tell_assumptions(adviser: Adviser) -> None:
    for sentence in adviser.assumptions:
        say(f"Assumed{' at the start' * bool(adviser.entries)}: {sentence}")


def _ask(question: str) -> str:
    answer = ask(question)
    if answer.casefold() in _LEAVING:
        raise EOFError
    return answer


def _complete(rules: Rules, set_up: SetUp) -> SetUp:
    while not set_up.hand:
        example = ", ".join(rules.board_cards[:2])
        typed = _ask(f"Your {rules.hand_size} cards, such as {example}, {rules.wild}")
        try:
            if read_cards(rules, typed):
                open_position(rules, dataclasses.replace(set_up, hand=[typed]))
                set_up = dataclasses.replace(set_up, hand=[typed])
        except InputError as error:
            say(narration.refusal(error))
    answers = {"": 0, "me": 0, "you": 0} | {str(seat + 1): seat for seat in range(rules.players)}
    others = "2" if rules.players == 2 else f"up to {rules.players} in the order of play"
    while True:
        answer = _ask(f"Who moves next? 1 for you, or {others} [1]").casefold()
        if answer in answers:
            return dataclasses.replace(set_up, to_move=answers[answer])


class _Follower:
    def __init__(self, adviser: Adviser, analyst: Analyst, most: int) -> None:
        self.adviser, self.analyst, self.most = adviser, analyst, most

    def run(self) -> None:
        """Returns only when the first answers are undone, to have them asked again."""
        adviser = self.adviser
        tell_assumptions(adviser)
        say("Type each move as it is played; a cell is enough. help lists the commands.")
        self._board()
        commands = {
            "undo": self._undo,
            "board": self._board,
            "history": self._history,
            "assumed": lambda: tell_assumptions(adviser),
            "help": lambda: tell_meanings(_HELP | fixes(adviser.rules)),
        }
        while True:
            line = _ask(self._question())
            word = {"?": "help", "u": "undo"}.get(line.casefold(), line.casefold())
            if word == "undo" and not adviser.entries:
                return
            try:
                if word in commands:
                    commands[word]()
                elif line:
                    self._enter(line)
            except InputError as error:
                say(narration.spelt_out(error, adviser.names))

    def _question(self) -> str:
        adviser = self.adviser
        if adviser.stage == "drew" and adviser.rules.draft:
            laid = ", ".join(adviser.view.draft)
            return f"The card turned up beside {laid}" if laid else "What lies face up"
        if adviser.stage in ("drew", "over"):
            return "The card that you drew" if adviser.stage == "drew" else "undo, or quit"
        name = adviser.names[adviser.view.to_move]
        if adviser.stage != "play":
            return f"{name}: {narration.listing(map(str, adviser.choices), 'or')}"
        return f"{name} played"

    def _enter(self, line: str) -> None:
        """A move may bring its cards with it, as in `7H d6 drew QS` or `d6 take 2S drew QS`."""
        entries = re.split(r"(?i)[\s,;]*\b(?:drew\b\s*|(?=take\s))", line)
        if self.adviser.stage == "drew" and self.adviser.rules.draft:
            with contextlib.suppress(InputError):  # the first face-up cards may come in one line
                entries = read_cards(self.adviser.rules, line)
        for entry in filter(None, entries):
            self.adviser.enter(entry)
            say(self.adviser.story[-1][1])
        if self.adviser.can_advise or self.adviser.stage == "over":
            self._board()

    def _history(self) -> None:
        for _, sentence in self.adviser.story:
            say(sentence)

    def _undo(self) -> None:
        story = self.adviser.story
        self.adviser.undo()
        say(f"Taken back: {story[-1][1]}")
        if self.adviser.can_advise:
            self._board()

    def _board(self) -> None:
        adviser = self.adviser
        show_board(adviser.view, adviser.names)
        say(
            f"Your hand ({adviser.rules.colours[ASKER]}): {', '.join(adviser.view.hand) or 'empty'}"
        )
        if adviser.stage == "over":
            say(narration.outcome(adviser.view, adviser.names))
        elif adviser.can_advise:
            tell_advice(coach.assess(self.analyst, adviser.view), self.most)
