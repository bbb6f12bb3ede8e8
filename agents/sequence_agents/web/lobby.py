"""The games and records that are open, and what all screens need of the menu."""

from __future__ import annotations

import asyncio
import dataclasses
import secrets
import time
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

from msgspec import Struct
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from sequence_agents.bots.analysis import Analyst
from sequence_agents.play.card_table import MOVE_TIMEOUT, CardTable
from sequence_agents.play.jobs import Consultation, Job
from sequence_agents.play.menu import Menu
from sequence_env import Game, Rules
from sequence_env.errors import InputError, RecordError
from sequence_env.record import Record, RecordFile
from sequence_env.support.seeds import derive_seed

MAX_OPEN = 32
_POLL_SECONDS = 1.0  # for which a request waits for a bot, before the page is told to ask again


class Choice(Struct, rename="camel"):
    """Rules, as a request picks them from the menu."""

    variant: str
    players: int
    teams: int
    manual_draw: bool
    claims: Literal["auto", "choose"] | None = None


class OpenFile:
    """A file of records, counted once. It opens at its first game that is not damaged."""

    def __init__(self, file: RecordFile) -> None:
        whole = (n for n, each in enumerate(file.each()) if not isinstance(each, RecordError))
        self.first = next(whole, 0)
        file.record(self.first)  # for its refusal, if all are damaged
        self.file, self.games = file, len(file)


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
        self.opened: dict[str, tuple[int, float]] = {}  # each room's number and time, oldest first
        self.phone_link: str | None = None
        self._seed, self._dealt, self._admitted = seed, 0, 0
        self._consultations: dict[Hashable, Consultation[Any]] = {}

    def open_table(self, rules: Rules, seats: Sequence[str], saved: Record | None = None) -> str:
        # Derived, so that the seed in one game's record does not give away the next deal.
        seed = derive_seed(self._seed, "game", self._dealt)
        start = saved or Record(Game(rules, seed))
        key = self.admit(CardTable(start, seats, self.menu.factories, seed, self.move_timeout))
        self._dealt += 1
        return key

    def admit(self, room: Room) -> str:
        if len(self.rooms) >= MAX_OPEN:
            spare = next((key for key, old in self.rooms.items() if not in_play(old)), None)
            if spare is None:
                raise HTTPException(429, f"{MAX_OPEN} games are open. Finish or close one first.")
            self.close(spare)
        key, self._admitted = secrets.token_hex(12), self._admitted + 1
        self.rooms[key], self.opened[key] = room, (self._admitted, time.time())
        return key

    def room(self, key: str) -> Room:
        if key not in self.rooms:
            raise HTTPException(404, "That game is no longer open.")
        self.rooms[key] = self.rooms.pop(key)
        return self.rooms[key]

    def close(self, key: str) -> None:
        self.room(key)
        del self.rooms[key], self.opened[key]

    def rules(self, choice: Choice) -> Rules:
        rules = self.menu.rules(choice.variant, choice.players, choice.teams)
        return dataclasses.replace(
            rules,
            draw="manual" if choice.manual_draw else "auto",
            claims=choice.claims or rules.claims,
        )

    async def offers(self, rules: Rules) -> tuple[list[str], list[str]]:
        """As `Menu.offers`, which may take seconds."""
        return await run_in_threadpool(self.menu.offers, rules)

    async def consult(
        self, label: str, rules: Rules, topic: Hashable, work: Callable[[Analyst], Any]
    ) -> Response:
        """A coach's `work` as JSON. Until it is done, the page asks again with the same `topic`."""
        _, coaches = await self.offers(rules)
        if label not in coaches:
            raise InputError(f"choose a coach from {', '.join(coaches)}")
        self._consultations = {k: c for k, c in self._consultations.items() if c.is_wanted}
        key = label, topic
        if key not in self._consultations:
            self._consultations[key] = Consultation(label, self.menu.factories[label], rules, work)
        consultation = self._consultations[key]
        await wait_briefly(consultation.job)
        if not consultation.has_ended(self.move_timeout):
            return JSONResponse({"judged": consultation.judged}, 202)
        self._consultations.pop(key, None)
        return JSONResponse(consultation.answer())


def in_play(room: Room) -> bool:
    return isinstance(room, CardTable) and not room.game.is_over


async def wait_briefly(job: Job[Any]) -> None:
    """Polled, so that a bot that hangs holds none of the server's threads."""
    deadline = job.seconds + _POLL_SECONDS
    while not job.wait() and job.seconds < deadline:
        await asyncio.sleep(0.005)
