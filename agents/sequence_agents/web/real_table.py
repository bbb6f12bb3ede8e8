"""The adviser's routes. The page keeps the entries and sends them all, so nothing is held here."""

from __future__ import annotations

import dataclasses

from msgspec import Struct
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sequence_agents.play import boards
from sequence_agents.play.adviser import Adviser
from sequence_agents.play.narration import spelt_out
from sequence_agents.play.set_up import SetUp
from sequence_agents.web import payloads
from sequence_agents.web.api import advise
from sequence_agents.web.guard import read
from sequence_agents.web.lobby import Choice, Lobby
from sequence_env import Rules
from sequence_env.errors import InputError


class Followed(Choice):
    colours: tuple[str, ...] = ()
    entries: tuple[str, ...] = ()
    coach: str = ""


class PrintedBoard(Struct):
    variant: str  # a built-in one, or a saved board
    cards: tuple[str, ...] = ()


class RealTableApi:
    def __init__(self, lobby: Lobby) -> None:
        self.lobby, self.menu = lobby, lobby.menu

    def routes(self) -> list[Route]:
        return [
            Route(f"/api/table/{answer.__name__}", answer, methods=["POST"])
            for answer in (self.kit, self.state, self.advice, self.board, self.remove_board)
        ]

    async def kit(self, request: Request) -> Response:
        followed = await read(request, Followed)
        _, coaches = await self.lobby.offers(self._rules(followed))
        return JSONResponse(payloads.kit(self._rules(followed, followed.colours), coaches))

    async def state(self, request: Request) -> Response:
        """After as many of the entries as can be true, with the reason why the next cannot."""
        followed = await read(request, Followed)
        adviser = Adviser(self._rules(followed, followed.colours), SetUp())
        refusal = await run_in_threadpool(_enter, adviser, followed.entries)
        return JSONResponse(payloads.real_table(adviser) | {"refusal": refusal})

    async def advice(self, request: Request) -> Response:
        followed = await read(request, Followed)
        adviser = await run_in_threadpool(Adviser, self._rules(followed), SetUp(), followed.entries)
        if not adviser.can_advise:
            raise InputError("you have no move to choose now")
        return await advise(self.lobby, followed.coach, adviser.view)

    async def board(self, request: Request) -> Response:
        """Keep a printed board, or mend one. The file's name is ours, its cards the variant's."""
        board = await read(request, PrintedBoard)
        if path := self.menu.boards.get(board.variant):
            boards.mend_board(path, board.cards)
        else:
            path = boards.save_board(board.variant, board.cards, self.lobby.save_folder)
        return JSONResponse({"path": str(path), "variant": self.menu.add_board(path)}, 201)

    async def remove_board(self, request: Request) -> Response:
        name = (await read(request, PrintedBoard)).variant
        if name not in self.menu.boards:
            raise InputError("only a board that was entered here can be removed")
        boards.remove_board(self.menu.boards[name])
        del self.menu.boards[name], self.menu.variants[name]
        return JSONResponse({})

    def _rules(self, choice: Choice, colours: tuple[str, ...] = ()) -> Rules:
        """The colours at the real table are for the page alone, and nothing to a bot."""
        rules = self.lobby.rules(choice)
        return dataclasses.replace(rules, claims="choose", colours=colours or rules.colours)


def _enter(adviser: Adviser, entries: tuple[str, ...]) -> str | None:
    try:
        for entry in entries:
            adviser.enter(entry)
    except InputError as error:
        return spelt_out(error, adviser.names)
    return None
