"""What the page can ask for. Tables change only on the event loop; bots think on threads."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sequence_agents.bots.analysis import Analyst
from sequence_agents.play import coach
from sequence_agents.play.card_table import CardTable
from sequence_agents.play.jobs import Job, report_failure
from sequence_agents.play.menu import PERSON
from sequence_agents.play.records import file_stem, save_under_new_name
from sequence_agents.web import payloads
from sequence_agents.web.guard import MAX_UPLOAD, Fields, query_number, read_body
from sequence_agents.web.lobby import Lobby, in_play
from sequence_env import Game, Rules
from sequence_env.errors import InputError
from sequence_env.record import RecordFile, dumps
from sequence_env.render.scene import printable, shown_hands
from sequence_env.support.arguments import check_index

Result = TypeVar("Result")

STALE = "The game had already moved on, so that click changed nothing."
_POLL_SECONDS = 1.0  # for which a request waits for a bot, before the page is told to ask again


class Api:
    def __init__(self, lobby: Lobby) -> None:
        self.lobby, self.menu = lobby, lobby.menu

    def routes(self) -> list[Route]:
        room = "/api/games/{key}"
        return [
            Route("/api/lobby", self.overview),
            Route("/api/offers", self.offers, methods=["POST"]),
            Route("/api/games", self.deal, methods=["POST"]),
            Route("/api/records", self.upload, methods=["POST"]),
            Route(room, self.state),
            Route(room, self.close, methods=["DELETE"]),
            *(
                Route(f"{room}/{read.__name__}", read)
                for read in (self.kit, self.advice, self.replay, self.review, self.record)
            ),
            Route(f"{room}/bot", self.bot, methods=["POST"]),
            Route(f"{room}/save", self.save, methods=["POST"]),
            Route(room + "/{action}", self.act, methods=["POST"]),
        ]

    async def overview(self, request: Request) -> Response:
        return JSONResponse(payloads.lobby(self.lobby))

    async def offers(self, request: Request) -> Response:
        rules = self._rules(await Fields.of(request))
        bots, _ = await run_in_threadpool(self.menu.offers, rules)
        return JSONResponse({"bots": bots, "teams": payloads.teams(rules)})

    async def deal(self, request: Request) -> Response:
        fields = await Fields.of(request)
        rules, seats = self._rules(fields), fields.get("seats", list)
        allowed = [PERSON, *(await run_in_threadpool(self.menu.offers, rules))[0]]
        if not all(who in allowed for who in seats):
            raise InputError(f"each seat must be one of {', '.join(allowed)}")
        return JSONResponse({"key": self.lobby.open_table(rules, seats)}, 201)

    async def upload(self, request: Request) -> Response:
        title = printable(request.query_params.get("title", "record")[:80])
        file = RecordFile(await read_body(request, MAX_UPLOAD), title)
        await run_in_threadpool(file.game, 0)
        return JSONResponse({"key": self.lobby.open_record(file)}, 201)

    async def close(self, request: Request) -> Response:
        self._room(request)
        del self.lobby.rooms[request.path_params["key"]]
        return JSONResponse({})

    async def state(self, request: Request) -> Response:
        room = self._room(request)
        if isinstance(room, CardTable):
            return JSONResponse(payloads.table(room))
        return JSONResponse({"stage": "over", "people": [], "notices": []})

    async def kit(self, request: Request) -> Response:
        rules = (await self._game(request)).rules
        _, coaches = await run_in_threadpool(self.menu.offers, rules)
        return JSONResponse(payloads.kit(rules) | {"coaches": coaches})

    async def act(self, request: Request) -> Response:
        table, fields = self._table(request), await Fields.of(request)
        actions: dict[str, Callable[[], None]] = {
            "start": table.start,
            "reveal": table.reveal,
            "move": lambda: table.play(fields.get("move", str)),
            "resign": table.resign,
            "replace-bot": table.replace_bot,
        }
        if request.path_params["action"] not in actions:
            raise HTTPException(404, "There is no such action.")
        if fields.get("version", int) != table.version:
            raise HTTPException(409, STALE)
        actions[request.path_params["action"]]()
        return JSONResponse(payloads.table(table))

    async def bot(self, request: Request) -> Response:
        """Let the bot to move think. The page asks until it has moved, and so sets the pace."""
        table, fields = self._table(request), await Fields.of(request)
        if fields.get("version", int) == table.version and table.stage == "bot":
            await _finish(table.think(), _POLL_SECONDS)
            table.settle()
        return JSONResponse(payloads.table(table))

    async def save(self, request: Request) -> Response:
        """To this machine's disk: a record holds the hidden cards, so the page may not have it."""
        game = self._table(request).game
        return JSONResponse({"path": str(save_under_new_name(game, self.lobby.save_folder))})

    async def record(self, request: Request) -> Response:
        game = await self._open_game(request)
        headers = {"Content-Disposition": f'attachment; filename="{file_stem(game)}.json"'}
        return Response(dumps(game, pretty=True), media_type="application/json", headers=headers)

    async def replay(self, request: Request) -> Response:
        room, game = self._room(request), await self._open_game(request)
        steps = coach.last_step(game)
        step = query_number(request, "step", steps)
        position = await run_in_threadpool(coach.position_at, game, step)
        everyone = request.query_params.get("seat") == "all"
        hands = shown_hands(position, "all" if everyone else query_number(request, "seat", 0))
        numbered = [f"Seat {seat}" for seat in range(game.rules.players)]
        names, games = (room.names, 1) if isinstance(room, CardTable) else (numbered, len(room))
        shown = payloads.position(position, names, hands)
        return JSONResponse({"position": shown, "step": step, "steps": steps, "games": games})

    async def advice(self, request: Request) -> Response:
        room = self._room(request)
        if isinstance(room, CardTable) and in_play(room):
            if query_number(request, "version", room.version) != room.version:
                raise HTTPException(409, STALE)
            if room.stage != "person":
                raise HTTPException(403, "The coach advises only the person whose hand is shown.")
            position = room.game
        else:
            game = await self._open_game(request)
            position = coach.position_at(game, query_number(request, "step", 0))
            if position.is_over:
                raise InputError("there is no move to advise on: the game is over")
        view = position.view()
        advice = await self._consult(request, view.rules, lambda bot: coach.assess(bot, view))
        return JSONResponse(payloads.advice(advice))

    async def review(self, request: Request) -> Response:
        game = await self._open_game(request)
        seat = check_index("seat", query_number(request, "seat", 0), game.rules.players)
        review = await self._consult(request, game.rules, lambda bot: coach.review(bot, game, seat))
        return JSONResponse(payloads.review(review))

    async def _consult(
        self, request: Request, rules: Rules, work: Callable[[Analyst], Result]
    ) -> Result:
        label = request.query_params.get("coach", "")
        _, coaches = await run_in_threadpool(self.menu.offers, rules)
        if label not in coaches:
            raise InputError(f"choose a coach from {', '.join(coaches)}")
        job = Job(lambda: work(coach.make_coach(self.menu.factories[label], rules)))
        if not await _finish(job, self.lobby.move_timeout):
            raise InputError(f"{label} took more than {self.lobby.move_timeout:g} seconds")
        if job.error is not None:
            kind = report_failure(label, job.error)
            raise InputError(f"{label} failed with {kind} (the traceback is in the terminal)")
        return job.result

    def _rules(self, fields: Fields) -> Rules:
        players, teams = fields.get("players", int), fields.get("teams", int)
        manual_draw = fields.get("manualDraw", bool)
        return self.menu.rules(fields.get("variant", str), players, teams, manual_draw)

    def _room(self, request: Request) -> CardTable | RecordFile:
        return self.lobby.room(request.path_params["key"])

    def _table(self, request: Request) -> CardTable:
        room = self._room(request)
        if not isinstance(room, CardTable):
            raise InputError("a record can only be watched")
        return room

    async def _game(self, request: Request) -> Game:
        room = self._room(request)
        if isinstance(room, CardTable):
            return room.game
        return await run_in_threadpool(room.game, query_number(request, "game", 0))

    async def _open_game(self, request: Request) -> Game:
        """A game whose cards are no longer secret."""
        if in_play(self._room(request)):
            raise HTTPException(403, "That would show hidden cards, so it waits until the end.")
        return await self._game(request)


async def _finish(job: Job[Any], seconds: float) -> bool:
    """Polled, so that a bot that hangs holds none of the server's threads."""
    deadline = job.seconds + seconds
    while not job.wait() and job.seconds < deadline:
        await asyncio.sleep(0.005)
    return job.wait()
