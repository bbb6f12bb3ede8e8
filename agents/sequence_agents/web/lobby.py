"""The games and records that are open, and what all screens need of the menu."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from sequence_agents.bots.analysis import Analyst
from sequence_agents.play.card_table import MOVE_TIMEOUT, CardTable
from sequence_agents.play.coach import make_coach
from sequence_agents.play.jobs import Job, report_failure
from sequence_agents.play.menu import Menu
from sequence_agents.web.guard import Fields
from sequence_env import Game, Rules
from sequence_env.errors import InputError
from sequence_env.record import RecordFile
from sequence_env.support.seeds import derive_seed

Result = TypeVar("Result")

MAX_OPEN = 32


@dataclass(frozen=True)
class OpenFile:
    """A file of records, counted once."""

    file: RecordFile
    games: int


Room: TypeAlias = CardTable | OpenFile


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
        self.rooms: dict[str, Room] = {}  # the one used longest ago is first
        self._seed, self._dealt = seed, 0

    def open_table(self, rules: Rules, seats: Sequence[str], saved: Game | None = None) -> str:
        # Derived, so that the seed in one game's record does not give away the next deal.
        seed = derive_seed(self._seed, "game", self._dealt)
        game = saved or Game(rules, seed)
        key = self._admit(CardTable(game, seats, self.menu.factories, seed, self.move_timeout))
        self._dealt += 1
        return key

    def open_record(self, file: RecordFile, first: int = 0) -> str:
        file.game(first)  # so that a bad file takes no room
        return self._admit(OpenFile(file, len(file)))

    def room(self, key: str) -> Room:
        if key not in self.rooms:
            raise HTTPException(404, "That game is no longer open.")
        self.rooms[key] = self.rooms.pop(key)
        return self.rooms[key]

    def rules(self, fields: Fields, **changes: Any) -> Rules:
        """Those that a request chose from the menu."""
        players, teams = fields.get("players", int), fields.get("teams", int)
        changes["draw"] = "manual" if fields.get("manualDraw", bool) else "auto"
        if claims := fields.get("claims", str, ""):
            changes.setdefault("claims", claims)
        return self.menu.rules(fields.get("variant", str), players, teams, **changes)

    async def offers(self, rules: Rules) -> tuple[list[str], list[str]]:
        """As `Menu.offers`, which may take seconds."""
        return await run_in_threadpool(self.menu.offers, rules)

    async def consult(self, label: str, rules: Rules, work: Callable[[Analyst], Result]) -> Result:
        """Have one of the menu's coaches do some work."""
        _, coaches = await self.offers(rules)
        if label not in coaches:
            raise InputError(f"choose a coach from {', '.join(coaches)}")
        job = Job(lambda: work(make_coach(self.menu.factories[label], rules)))
        if not await finish(job, self.move_timeout):
            raise InputError(f"{label} took more than {self.move_timeout:g} seconds")
        if job.error is not None:
            kind = report_failure(label, job.error)
            raise InputError(f"{label} failed with {kind} (the traceback is in the terminal)")
        return job.result

    def _admit(self, room: Room) -> str:
        if len(self.rooms) >= MAX_OPEN:
            spare = next((key for key, old in self.rooms.items() if not in_play(old)), None)
            if spare is None:
                raise HTTPException(429, f"{MAX_OPEN} games are open. Finish or close one first.")
            del self.rooms[spare]
        key = secrets.token_hex(12)
        self.rooms[key] = room
        return key


def in_play(room: Room) -> bool:
    return isinstance(room, CardTable) and not room.game.is_over


async def finish(job: Job[Any], seconds: float) -> bool:
    """Polled, so that a bot that hangs holds none of the server's threads."""
    deadline = job.seconds + seconds
    while not job.wait() and job.seconds < deadline:
        await asyncio.sleep(0.005)
    return job.wait()
