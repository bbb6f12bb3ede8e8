"""What the page can ask for. Tables change only on the event loop; bots think on threads."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from msgspec import Struct
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sequence_agents.play import coach
from sequence_agents.play.card_table import CardTable
from sequence_agents.play.records import file_stem, save_under_new_name, saved_games
from sequence_agents.play.seating import PERSON, open_hands, takeovers
from sequence_agents.web import payloads
from sequence_agents.web.guard import MAX_UPLOAD, read, read_body
from sequence_agents.web.lobby import Choice, Lobby, OpenFile, Room, in_play, wait_briefly
from sequence_env import Rules, View
from sequence_env.errors import InputError
from sequence_env.record import Record, RecordFile, dumps
from sequence_env.render.scene import printable
from sequence_env.support.arguments import check_index

STALE = "The game had already moved on, so that click changed nothing."
SECRET = "That would show hidden cards, so it waits until the end."


class Seating(Struct):
    seats: list[str]
    game: int = 0  # of the file to play on from


class Deal(Choice, kw_only=True):
    seats: list[str]


class Click(Struct):
    version: int  # of the table as the page showed it
    move: str = ""
    step: bool = False  # ask a paused table's bot for one move


class Look(Struct):
    game: int = 0
    step: int | None = None
    seat: int | Literal["all", "none"] = 0
    coach: str = ""
    version: int | None = None


class Api:
    def __init__(self, lobby: Lobby) -> None:
        self.lobby = lobby

    def routes(self) -> list[Route]:
        room = "/api/games/{key}"
        return [
            Route("/api/lobby", self.overview),
            Route("/api/games", self.games),
            Route("/api/offers", self.offers, methods=["POST"]),
            Route("/api/games", self.deal, methods=["POST"]),
            Route("/api/records", self.upload, methods=["POST"]),
            Route("/api/saved/{name}", self.open_saved, methods=["POST"]),
            Route(room, self.state),
            Route(room, self.close, methods=["DELETE"]),
            *(
                Route(f"{room}/{look.__name__}", look)
                for look in (self.kit, self.advice, self.replay, self.review, self.record)
            ),
            *(
                Route(f"{room}/{write.__name__}", write, methods=["POST"])
                for write in (self.bot, self.save, self.resume)
            ),
            Route(room + "/{action}", self.act, methods=["POST"]),
        ]

    async def overview(self, request: Request) -> Response:
        return JSONResponse(payloads.lobby(self.lobby))

    async def games(self, request: Request) -> Response:
        return JSONResponse(payloads.games(self.lobby))

    async def offers(self, request: Request) -> Response:
        rules = self.lobby.rules(await read(request, Choice))
        bots, _ = await self.lobby.offers(rules)
        about = self.lobby.menu.describe(bots, rules)
        return JSONResponse({"bots": bots, "about": about, "teams": payloads.teams(rules)})

    async def deal(self, request: Request) -> Response:
        deal = await read(request, Deal)
        return await self._sit_down(deal.seats, self.lobby.rules(deal))

    async def resume(self, request: Request) -> Response:
        """Play on from an opened record."""
        seating = await read(request, Seating)
        record = await self._open_record(request, seating.game)
        if record.game.is_over:
            raise InputError("that game is over")
        return await self._sit_down(seating.seats, record.game.rules, record)

    async def _sit_down(
        self, seats: list[str], rules: Rules, saved: Record | None = None
    ) -> Response:
        allowed = [PERSON, *(await self.lobby.offers(rules))[0]]
        if not all(who in allowed for who in seats):
            raise InputError(f"each seat must be one of {', '.join(allowed)}")
        return JSONResponse({"key": self.lobby.open_table(rules, seats, saved)}, 201)

    async def upload(self, request: Request) -> Response:
        title = printable(request.query_params.get("title", "record")[:80])
        return await self._open_file(RecordFile(await read_body(request, MAX_UPLOAD), title))

    async def open_saved(self, request: Request) -> Response:
        """The name only picks from the list of saved games."""
        paths = {path.name: path for path in saved_games(self.lobby.save_folder)}
        if request.path_params["name"] not in paths:
            raise HTTPException(404, "That saved game is no longer there.")
        return await self._open_file(RecordFile(paths[request.path_params["name"]]))

    async def _open_file(self, file: RecordFile) -> Response:
        return JSONResponse({"key": self.lobby.admit(await run_in_threadpool(OpenFile, file))}, 201)

    async def close(self, request: Request) -> Response:
        self.lobby.close(request.path_params["key"])
        return JSONResponse({})

    async def state(self, request: Request) -> Response:
        room = self._room(request)
        if isinstance(room, CardTable):
            return JSONResponse(payloads.table(room))
        return JSONResponse({"stage": "over", "first": room.first, "games": room.games})

    async def kit(self, request: Request) -> Response:
        record = await self._record(request, (await read(request, Look)).game)
        bots, coaches = await self.lobby.offers(record.game.rules)
        kit = payloads.kit(record.game.rules, coaches)
        if not in_play(self._room(request)):
            about = self.lobby.menu.describe(bots, record.game.rules)
            kit |= payloads.seating(record, bots) | {"about": about}
        return JSONResponse(kit)

    async def act(self, request: Request) -> Response:
        table, click = self._table(request), await read(request, Click)
        action = request.path_params["action"]
        actions: dict[str, Callable[[], None]] = {
            "start": table.start,
            "reveal": table.reveal,
            "move": lambda: table.play(click.move),
            "resign": table.resign,
            "leave": table.leave,
            "replace-bot": table.replace_bot,
        }
        if action in ("pause", "go-on"):  # which mean the same however far the bots have come
            table.pause(action == "pause")
        elif action not in actions:
            raise HTTPException(404, "There is no such action.")
        elif click.version != table.version:
            raise HTTPException(409, STALE)
        else:
            request.state.names = table.names  # for a refusal
            actions[action]()
        return JSONResponse(payloads.table(table))

    async def bot(self, request: Request) -> Response:
        """Let the bot to move think. The page asks until it has moved, and so sets the pace."""
        table, click = self._table(request), await read(request, Click)
        is_due = click.version == table.version and table.stage == "bot"
        if is_due and (click.step or not table.is_paused):
            await wait_briefly(table.think())
            if click.version == table.version:  # and nobody has paused meanwhile
                table.settle()
        return JSONResponse(payloads.table(table))

    async def save(self, request: Request) -> Response:
        """To this machine's disk: a record holds the hidden cards, so the page may not have it."""
        path = save_under_new_name(self._table(request).record, self.lobby.save_folder)
        return JSONResponse({"path": str(path)})

    async def record(self, request: Request) -> Response:
        record = await self._open_record(request, (await read(request, Look)).game)
        for seat in range(record.game.rules.players):
            _require_open(record, seat)
        headers = {"Content-Disposition": f'attachment; filename="{file_stem(record.game)}.json"'}
        return Response(dumps(record, pretty=True), media_type="application/json", headers=headers)

    async def replay(self, request: Request) -> Response:
        room, look = self._room(request), await read(request, Look)
        record = await self._open_record(request, look.game)
        groups = {"all": range(record.game.rules.players), "none": ()}
        shown = groups[look.seat] if isinstance(look.seat, str) else [look.seat]
        seats = [_require_open(record, seat) for seat in shown]
        frame = await run_in_threadpool(payloads.frame, record, look.step, seats)
        causes = room.notices if isinstance(room, CardTable) else []
        return JSONResponse(frame | {"notices": causes or takeovers(record)})

    async def advice(self, request: Request) -> Response:
        room, look = self._room(request), await read(request, Look)
        if isinstance(room, CardTable) and in_play(room):
            if look.version not in (None, room.version):
                raise HTTPException(409, STALE)
            if room.stage != "person":
                raise HTTPException(403, "The coach advises only the person whose hand is shown.")
            position = room.game
        else:
            record = await self._open_record(request, look.game)
            position = coach.position_at(record.game, look.step or 0)
            if position.is_over:
                raise InputError("there is no move to advise on: the game is over")
            _require_open(record, position.to_move)
        return await advise(self.lobby, look.coach, position.view())

    async def review(self, request: Request) -> Response:
        look = await read(request, Look)
        record = await self._open_record(request, look.game)
        game, seat = record.game, _require_open(record, look.seat)
        return await self.lobby.consult(
            look.coach,
            game.rules,
            (request.path_params["key"], look.game, seat),
            lambda bot: payloads.review(coach.review(bot, game, seat), record),
        )

    def _room(self, request: Request) -> Room:
        return self.lobby.room(request.path_params["key"])

    def _table(self, request: Request) -> CardTable:
        room = self._room(request)
        if not isinstance(room, CardTable):
            raise InputError("a record can only be watched")
        return room

    async def _record(self, request: Request, game: int) -> Record:
        room = self._room(request)
        if isinstance(room, CardTable):
            return room.record
        return await run_in_threadpool(room.file.record, game)

    async def _open_record(self, request: Request, game: int) -> Record:
        """Of a game that is not being played."""
        if in_play(self._room(request)):
            raise HTTPException(403, SECRET)
        return await self._record(request, game)


async def advise(lobby: Lobby, label: str, view: View) -> Response:
    return await lobby.consult(
        label, view.rules, view, lambda bot: payloads.advice(coach.assess(bot, view))
    )


def _require_open(record: Record, seat: int | str) -> int:
    seat = check_index("seat", seat, record.game.rules.players)
    if seat not in open_hands(record):
        raise HTTPException(403, SECRET)
    return seat
