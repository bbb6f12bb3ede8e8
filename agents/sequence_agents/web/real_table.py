"""The adviser's routes. The page keeps the entries and sends them all, so nothing is held here."""

from __future__ import annotations

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sequence_agents.play import coach
from sequence_agents.play.adviser import Adviser, names_at_table
from sequence_agents.play.boards import save_board
from sequence_agents.play.set_up import SetUp
from sequence_agents.web import payloads
from sequence_agents.web.guard import Fields
from sequence_agents.web.lobby import Lobby
from sequence_env import Rules
from sequence_env.errors import InputError


class RealTableApi:
    def __init__(self, lobby: Lobby) -> None:
        self.lobby = lobby

    def routes(self) -> list[Route]:
        return [
            Route(f"/api/table/{answer.__name__}", answer, methods=["POST"])
            for answer in (self.kit, self.state, self.advice, self.board)
        ]

    async def kit(self, request: Request) -> Response:
        fields = await Fields.of(request)
        _, coaches = await self.lobby.offers(self._rules(fields))
        return JSONResponse(payloads.kit(self._painted(fields), coaches))

    async def state(self, request: Request) -> Response:
        fields = await Fields.of(request)
        adviser = await self._adviser(request, fields, self._painted(fields))
        return JSONResponse(payloads.real_table(adviser))

    async def advice(self, request: Request) -> Response:
        fields = await Fields.of(request)
        adviser = await self._adviser(request, fields, self._rules(fields))
        if not adviser.can_advise:
            raise InputError("you have no move to choose now")
        view, label = adviser.view, fields.get("coach", str)
        advice = await self.lobby.consult(label, view.rules, lambda bot: coach.assess(bot, view))
        return JSONResponse(payloads.advice(advice))

    async def board(self, request: Request) -> Response:
        """Keep a printed board. The file's name is ours, and its cards are the variant's."""
        fields = await Fields.of(request)
        cards = fields.listed("cards", str)
        path = save_board(fields.get("variant", str), cards, self.lobby.save_folder)
        return JSONResponse({"path": str(path), "variant": self.lobby.menu.add_variant(path)}, 201)

    def _rules(self, fields: Fields) -> Rules:
        return self.lobby.rules(fields, claims="choose")

    def _painted(self, fields: Fields) -> Rules:
        """With the colours at the real table, which are nothing to a bot."""
        colours = tuple(fields.listed("colours", str)) or self._rules(fields).colours
        return self.lobby.rules(fields, claims="choose", colours=colours)

    async def _adviser(self, request: Request, fields: Fields, rules: Rules) -> Adviser:
        set_up = SetUp(
            hand=fields.listed("hand", str),
            chips=fields.listed("chips", str),
            locked=fields.listed("locked", str),
            discards=None if fields.get("guess", bool, True) else fields.listed("discards", str),
            to_move=fields.get("toMove", int, 0),
            others_hold=fields.listed("othersHold", int),
        )
        request.state.names = names_at_table(rules)  # for a refusal
        return await run_in_threadpool(Adviser, rules, set_up, fields.listed("entries", str))
