"""How many games a plain bot may play at once, when each has instances of its own."""

import contextlib

import psutil

_FIRST_GAMES, _GROWTH = 16, 4
_MOST_BYTES = 128 << 20  # that a group of games may add, for the next to be larger


class Headroom:
    """Groups of games grow until their instances take much memory.

    Attributes:
        games: The most for the next group.
    """

    def __init__(self) -> None:
        self.games, self._may_grow, self._resident = _FIRST_GAMES, True, 0

    def learn(self, games: int, pid: int | None) -> None:
        """Look at the bot's process, or ours, while a finished group's instances are alive."""
        with contextlib.suppress(psutil.Error):
            before, self._resident = self._resident, psutil.Process(pid).memory_info().rss
            # The first group is not judged, as it may have loaded a library.
            if before and self._resident - before > _MOST_BYTES and games >= _FIRST_GAMES:
                self.games, self._may_grow = min(games, self.games), False
        if self._may_grow:
            self.games = max(self.games, _GROWTH * games)
