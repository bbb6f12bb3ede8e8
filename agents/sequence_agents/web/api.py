"""What the page can ask for. Tables change only on the event loop; bots think on threads."""

from __future__ import annotations

from collections.abc import Callable

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sequence_agents.play import coach
from sequence_agents.play.card_table import CardTable
from sequence_agents.play.menu import about_bot
from sequence_agents.play.records import file_stem, save_under_new_name
from sequence_agents.play.seating import PERSON, open_hands, record_names
from sequence_agents.web import payloads
from sequence_agents.web.guard import MAX_UPLOAD, Fields, query_number, read_body
from sequence_agents.web.lobby import Lobby, Room, finish, in_play
from sequence_env import Game, Rules
from sequence_env.errors import InputError
from sequence_env.record import Record, RecordFile, dumps
from sequence_env.render.scene import printable
from sequence_env.support.arguments import check_index

STALE = "The game had already moved on, so that click changed nothing."
SECRET = "That would show hidden cards, so it waits until the end."
_POLL_SECONDS = 1.0  # for which a request waits for a bot, before the page is told to ask again


class Api:
    def __init__(self, lobby: Lobby) -> None:
        self.lobby = lobby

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
            *(
                Route(f"{room}/{write.__name__}", write, methods=["POST"])
                for write in (self.bot, self.save, self.resume)
            ),
            Route(room + "/{action}", self.act, methods=["POST"]),
        ]

    async def overview(self, request: Request) -> Response:
        return JSONResponse(payloads.lobby(self.lobby))

    async def offers(self, request: Request) -> Response:
        rules = self.lobby.rules(await Fields.of(request))
        bots, _ = await self.lobby.offers(rules)
        about = [[bot, about_bot(bot)] for bot in bots]
        return JSONResponse({"bots": bots, "about": about, "teams": payloads.teams(rules)})

    async def deal(self, request: Request) -> Response:
        fields = await Fields.of(request)
        return await self._sit_down(fields, self.lobby.rules(fields))

    async def resume(self, request: Request) -> Response:
        """Play on from an opened record."""
        game = (await self._open_record(request)).game
        if game.is_over:
            raise InputError("that game is over")
        return await self._sit_down(await Fields.of(request), game.rules, game)

    async def _sit_down(self, fields: Fields, rules: Rules, saved: Game | None = None) -> Response:
        seats, allowed = fields.get("seats", list), [PERSON, *(await self.lobby.offers(rules))[0]]
        if not all(who in allowed for who in seats):
            raise InputError(f"each seat must be one of {', '.join(allowed)}")
        return JSONResponse({"key": self.lobby.open_table(rules, seats, saved)}, 201)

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
        record = await self._record(request)
        bots, coaches = await self.lobby.offers(record.game.rules)
        seating = {} if in_play(self._room(request)) else payloads.seating(record, bots)
        return JSONResponse(payloads.kit(record.game.rules, coaches) | seating)

    async def act(self, request: Request) -> Response:
        table, fields = self._table(request), await Fields.of(request)
        actions: dict[str, Callable[[], None]] = {
            "start": table.start,
            "reveal": table.reveal,
            "move": lambda: table.play(fields.get("move", str)),
            "resign": table.resign,
            "leave": table.leave,
            "replace-bot": table.replace_bot,
        }
        if request.path_params["action"] not in actions:
            raise HTTPException(404, "There is no such action.")
        if fields.get("version", int) != table.version:
            raise HTTPException(409, STALE)
        request.state.names = table.names  # for a refusal
        actions[request.path_params["action"]]()
        return JSONResponse(payloads.table(table))

    async def bot(self, request: Request) -> Response:
        """Let the bot to move think. The page asks until it has moved, and so sets the pace."""
        table, fields = self._table(request), await Fields.of(request)
        if fields.get("version", int) == table.version and table.stage == "bot":
            await finish(table.think(), _POLL_SECONDS)
            table.settle()
        return JSONResponse(payloads.table(table))

    async def save(self, request: Request) -> Response:
        """To this machine's disk: a record holds the hidden cards, so the page may not have it."""
        path = save_under_new_name(self._table(request).record, self.lobby.save_folder)
        return JSONResponse({"path": str(path)})

    async def record(self, request: Request) -> Response:
        record = await self._open_record(request)
        for seat in range(record.game.rules.players):
            _require_open(record, seat)
        headers = {"Content-Disposition": f'attachment; filename="{file_stem(record.game)}.json"'}
        return Response(dumps(record, pretty=True), media_type="application/json", headers=headers)

    async def replay(self, request: Request) -> Response:
        room, record = self._room(request), await self._open_record(request)
        steps = coach.last_step(record.game)
        step = query_number(request, "step", steps)
        position = await run_in_threadpool(coach.position_at, record.game, step)
        groups = {"all": list(range(position.rules.players)), "none": []}
        seats = groups.get(request.query_params.get("seat", ""))
        seats = [query_number(request, "seat", 0)] if seats is None else seats
        hands = {seat: position.hands[_require_open(record, seat)] for seat in seats}
        is_table = isinstance(room, CardTable)
        names, games = (room.names, 1) if is_table else (record_names(record), room.games)  # type: ignore[union-attr]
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
            record = await self._open_record(request)
            position = coach.position_at(record.game, query_number(request, "step", 0))
            if position.is_over:
                raise InputError("there is no move to advise on: the game is over")
            _require_open(record, position.to_move)
        view, label = position.view(), request.query_params.get("coach", "")
        advice = await self.lobby.consult(label, view.rules, lambda bot: coach.assess(bot, view))
        return JSONResponse(payloads.advice(advice))

    async def review(self, request: Request) -> Response:
        record = await self._open_record(request)
        game, seat = record.game, _require_open(record, query_number(request, "seat", 0))
        review = await self.lobby.consult(
            request.query_params.get("coach", ""),
            game.rules,
            lambda bot: coach.review(bot, game, seat),
        )
        return JSONResponse(payloads.review(review))

    def _room(self, request: Request) -> Room:
        return self.lobby.room(request.path_params["key"])

    def _table(self, request: Request) -> CardTable:
        room = self._room(request)
        if not isinstance(room, CardTable):
            raise InputError("a record can only be watched")
        return room

    async def _record(self, request: Request) -> Record:
        room = self._room(request)
        if isinstance(room, CardTable):
            return room.record
        return await run_in_threadpool(room.file.record, query_number(request, "game", 0))

    async def _open_record(self, request: Request) -> Record:
        """Of a game that is not being played."""
        if in_play(self._room(request)):
            raise HTTPException(403, SECRET)
        return await self._record(request)


def _require_open(record: Record, seat: int) -> int:
    if check_index("seat", seat, record.game.rules.players) not in open_hands(record):
        raise HTTPException(403, SECRET)
    return seat
