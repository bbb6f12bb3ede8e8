"""The games and records that are open."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from pathlib import Path

from starlette.exceptions import HTTPException

from sequence_agents.play.card_table import MOVE_TIMEOUT, CardTable
from sequence_agents.play.menu import Menu
from sequence_env import Game, Rules
from sequence_env.record import RecordFile
from sequence_env.support.seeds import derive_seed

MAX_OPEN = 32


class Lobby:
    def __init__(
        self,
        menu: Menu,
        seed: int,
        save_folder: Path,
        move_timeout: float = MOVE_TIMEOUT,
        own_bots: Sequence[str] = (),
    ) -> None:
        self.menu, self.save_folder, self.move_timeout = menu, save_folder, move_timeout
        self.own_bots = own_bots
        self.rooms: dict[str, CardTable | RecordFile] = {}  # the one used longest ago is first
        self._seed, self._dealt = seed, 0

    def open_table(self, rules: Rules, seats: Sequence[str], saved: Game | None = None) -> str:
        # Derived, so that the seed in one game's record does not give away the next deal.
        seed = derive_seed(self._seed, "game", self._dealt)
        game = saved or Game(rules, seed)
        key = self._admit(CardTable(game, seats, self.menu.factories, seed, self.move_timeout))
        self._dealt += 1
        return key

    def open_record(self, file: RecordFile) -> str:
        file.game(0)  # so that a bad file takes no room
        return self._admit(file)

    def room(self, key: str) -> CardTable | RecordFile:
        if key not in self.rooms:
            raise HTTPException(404, "That game is no longer open.")
        self.rooms[key] = self.rooms.pop(key)
        return self.rooms[key]

    def _admit(self, room: CardTable | RecordFile) -> str:
        if len(self.rooms) >= MAX_OPEN:
            spare = next((key for key, old in self.rooms.items() if not in_play(old)), None)
            if spare is None:
                raise HTTPException(429, f"{MAX_OPEN} games are open. Finish or close one first.")
            del self.rooms[spare]
        key = secrets.token_hex(12)
        self.rooms[key] = room
        return key


def in_play(room: CardTable | RecordFile) -> bool:
    return isinstance(room, CardTable) and not room.game.is_over
