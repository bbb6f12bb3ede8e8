"""One game between people and bots, and whose hand may be on the screen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from sequence_agents.play.jobs import Job, report_failure
from sequence_agents.play.menu import Factory
from sequence_agents.play.seating import PERSON, screen_names, sit_down
from sequence_env import IllegalMove
from sequence_env.errors import InputError
from sequence_env.moves import MoveLike, notation
from sequence_env.opponents import GreedyBot
from sequence_env.record import Record
from sequence_env.support.seeds import derive_seed

STAND_IN = "greedy"
MOVE_TIMEOUT = 120.0  # seconds; long enough for a first move that compiles


class CardTable:
    """`seats` holds `PERSON` or a key of `factories` for each seat. Use it from one thread."""

    def __init__(
        self,
        start: Record,
        seats: Sequence[str],
        factories: Mapping[str, Factory],
        seed: int,
        move_timeout: float = MOVE_TIMEOUT,
    ) -> None:
        game = start.game
        if len(seats) != game.rules.players:
            raise InputError(
                f"name one for each of the {game.rules.players} seats, not {len(seats)}"
            )
        self.game, self.seats, self.record = game, list(seats), sit_down(start, seats)
        self.is_shared = len(self.people) > 1  # then a curtain falls between the hands
        self.version = 0  # counts the changes, so that a click on an older screen can be told
        self.started = bool(game.history)  # until then, the cut for deal is on show
        self.is_paused = False  # a table of bots, for all who watch it
        self.notices: list[str] = []
        self._factories, self._seed, self._move_timeout = factories, seed, move_timeout
        self._bots: dict[int, Any] = {}
        self._thought: Job[tuple[Any, MoveLike]] | None = None
        self.revealed_at: int | None = None  # the version at which the mover's curtain rose

    @property
    def people(self) -> list[int]:
        """The seats that people play."""
        return [seat for seat, who in enumerate(self.seats) if who == PERSON]

    @property
    def names(self) -> list[str]:
        """Of those who play the seats now."""
        return screen_names(self.record)

    @property
    def stage(self) -> str:
        """What the table waits for: `cut`, `bot`, `curtain`, `person`, or nothing once `over`."""
        if self.game.is_over:
            return "over"
        if not self.started:
            return "cut"
        if self.game.to_move not in self.people:
            return "bot"
        return "curtain" if self.is_shared and self.revealed_at is None else "person"

    @property
    def viewer(self) -> int | None:
        """The only seat whose hand may be shown now."""
        if self.stage == "person":
            return self.game.to_move
        is_private = self.stage == "bot" and not self.is_shared
        return next(iter(self.people), None) if is_private else None

    def start(self) -> None:
        self._expect("cut")
        self.started = True
        self.version += 1

    def reveal(self) -> None:
        self._expect("curtain")
        self.version += 1
        self.revealed_at = self.version

    def pause(self, is_paused: bool) -> None:
        self.is_paused = is_paused and not self.people
        self.version += 1

    def play(self, move: MoveLike) -> None:
        # Checked first, because the reason why a move is illegal tells of the mover's hand.
        self._expect("person")
        self._apply(move)

    def resign(self) -> None:
        """End the game, for everyone, against the mover's team."""
        self._expect("person")
        self.game.forfeit()
        self.version += 1

    def leave(self) -> None:
        """Give the mover's seat to a bot, so that the others can play on."""
        self._expect("person")
        self._hand_over("left")

    def think(self) -> Job[Any]:
        """Set the bot to move thinking, unless it already is. `settle` then plays its move."""
        self._expect("bot")
        if self._thought is None:
            seat, view = self.game.to_move, self.game.view()
            made, label = self._bots.get(seat), self.seats[seat]
            seed = derive_seed(self._seed, "bot", seat)

            def choose() -> tuple[Any, MoveLike]:
                bot = self._factories[label](view.rules, seed) if made is None else made
                return bot, notation(view.rules).read(bot.choose(view))

            self._thought = Job(choose)
        return self._thought

    @property
    def thinking_seconds(self) -> float:
        return 0 if self._thought is None else self._thought.seconds

    def settle(self) -> None:
        """Play the bot's move if it is ready. A bot that failed or ran out of time is replaced."""
        thought, seat = self._thought, self.game.to_move
        if thought is None:
            return
        if not thought.wait():
            if thought.seconds > self._move_timeout:
                self.replace_bot(f"took more than {self._move_timeout:g} seconds")
            return
        error = thought.error
        if error is None:
            self._bots[seat], move = thought.result
            try:
                self._apply(move)
                return
            except IllegalMove as illegal:
                error = illegal
        self.replace_bot(report_failure(self.names[seat], error))

    def replace_bot(self, cause: str = "was stopped") -> None:
        self._expect("bot")
        self._hand_over(cause)

    def _hand_over(self, cause: str) -> None:
        seat = self.game.to_move
        self.notices.append(f"{self.names[seat]} {cause}, so {STAND_IN} plays that seat from here.")
        self._bots[seat] = GreedyBot(self.game.rules, derive_seed(self._seed, "stand-in", seat))
        self.seats[seat], self._thought, self.revealed_at = STAND_IN, None, None
        self.record = sit_down(self.record, self.seats)
        self.version += 1

    def _apply(self, move: MoveLike) -> None:
        mover = self.game.to_move
        self.game.play(move)
        if self.game.to_move != mover:
            self.revealed_at = None
        self._thought = None
        self.version += 1

    def _expect(self, stage: str) -> None:
        if self.stage != stage:
            name = self.names[self.game.to_move]
            reasons = {
                "over": "the game is over",
                "cut": "the game has not started",
                "bot": f"it is the turn of {name}",
                "curtain": f"{name} must first look at their hand",
                "person": "a person is to move",
            }
            raise InputError(f"not now: {reasons[self.stage]}")
