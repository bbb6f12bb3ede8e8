"""What a tournament says on standard error while it runs."""

import sys
from typing import Any

from sequence_agents.arena.reports.text import printable
from sequence_agents.arena.result import Cause
from sequence_agents.arena.stats.sprt import SequentialTest


class Progress:
    """The bar appears with the first game, so that a refusal stands alone."""

    def __init__(self, total: int, finished: int, *, shown: bool) -> None:
        self._total, self._finished, self._shown = total, finished, shown
        self._bar: Any = None
        self._test: SequentialTest | None = None

    def follow(self, test: SequentialTest | None) -> None:
        self._test = test

    def advance(self, games: int) -> None:
        if not self._shown:
            return
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(
                total=None if self._test else self._total,
                initial=self._finished,
                unit=" games",
                smoothing=0.05,
                miniters=1,
                mininterval=0.1 if sys.stderr.isatty() else 5,  # A log file needs few lines.
                dynamic_ncols=True,
            )
        if self._test is not None:
            lower, upper = self._test.settings.bounds
            ratio = f"LLR {self._test.llr:+.2f} between {lower:.2f} and {upper:.2f}"
            self._bar.set_postfix_str(ratio, refresh=False)
        self._bar.update(games)

    def report(self, cause: Cause) -> None:
        """Said even without a bar: a score that rests on forfeits must not pass unnoticed."""
        self.say(
            f"{cause.bot} forfeits game {cause.first_game}: it {cause.message}\n"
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
            self._bar.close()
