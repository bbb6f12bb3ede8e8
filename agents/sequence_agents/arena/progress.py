"""What a tournament says on standard error while it runs."""

import sys
from collections.abc import Callable
from typing import Any

from sequence_agents.arena.reports.text import printable
from sequence_agents.arena.tally import Tally


class Progress:
    """A bar appears with the first game, so that a refusal stands alone."""

    def __init__(self, *, shown: bool) -> None:
        self._shown = shown
        self._bar: Any = None
        self._look: dict[str, Any] = {}
        self._reported: set[tuple[int, str, str]] = set()

    def begin(self, title: str = "", total: int | None = None, finished: int = 0) -> None:
        self.close()
        self._look = {"desc": title, "total": total, "initial": finished}

    def advance(self, games: int, state: Callable[[], str] = str) -> None:
        if not self._shown:
            return
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(
                **self._look,
                unit=" games",
                smoothing=0.05,
                miniters=1,
                mininterval=0.1 if sys.stderr.isatty() else 5,  # A log file needs few lines.
                dynamic_ncols=True,
            )
        self._state = state
        if self._bar.update(games):  # only when it was drawn, as many matches make this slow
            self._bar.set_postfix_str(state(), refresh=False)

    def report(self, tally: Tally, first_game: int | None) -> None:
        """Said even without a bar: a score that rests on forfeits must not pass unnoticed.

        `first_game` is the fixture's in the result, if that is known yet.
        """
        for (_, reason), cause in tally.causes.items():
            if (key := (cause.entrant, cause.bot, reason)) not in self._reported:
                self._reported.add(key)
                game = f"game {cause.first_game + (first_game or 0)}"
                game += f" of {tally.title}" if first_game is None else ""
                self.say(
                    f"{cause.bot} forfeits {game}: it {cause.message}\n"
                    f"{cause.traceback}Further forfeits for this cause are only counted."
                )

    def say(self, message: str) -> None:
        text = "\n".join(map(printable, message.split("\n")))
        if self._bar is None:
            print(text, file=sys.stderr)
        else:
            self._bar.write(text, file=sys.stderr)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(self._state(), refresh=False)
            self._bar.close()
            self._bar = None
