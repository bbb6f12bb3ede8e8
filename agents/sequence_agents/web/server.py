"""The application, and serving it to this machine or to its local network."""

from __future__ import annotations

import contextlib
import io
import secrets
import socket
import threading
import webbrowser
from collections.abc import Mapping
from importlib.resources import files
from ipaddress import ip_address
from pathlib import PurePath
from urllib.parse import urlencode

import psutil
import segno
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sequence_agents.play.narration import spelt_out
from sequence_agents.web.api import Api
from sequence_agents.web.guard import OnlyOurPage
from sequence_agents.web.lobby import Lobby
from sequence_agents.web.real_table import RealTableApi
from sequence_env import Game, Rules
from sequence_env.errors import InputError
from sequence_env.render.console import show
from sequence_env.render.scene import printable

LOOPBACK, USUAL_PORT = "127.0.0.1", 8150
# Not guessed from the system: Windows' registry can call scripts text/plain, which browsers refuse.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_NOT_OUR_FAULTS = (HTTPException, InputError, OSError, ClientDisconnect)


def make_app(lobby: Lobby, secret: str | None = None) -> Starlette:
    static = {file.name: file for file in (files(__package__) / "static").iterdir()}

    async def page_file(request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in static:
            raise HTTPException(404, "There is no such file.")
        return Response(static[name].read_bytes(), media_type=_MEDIA_TYPES[PurePath(name).suffix])

    api = [*Api(lobby).routes(), *RealTableApi(lobby).routes()]
    return Starlette(
        routes=[Route("/", page_file), Route("/static/{name}", page_file), *api],
        middleware=[Middleware(OnlyOurPage, secret)],
        exception_handlers=dict.fromkeys(_NOT_OUR_FAULTS, _refuse),
    )


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    names = getattr(request.state, "names", ())
    return JSONResponse({"error": printable(spelt_out(error, names))}, 400)


def listen(port: int | None, *, lan: bool = False) -> socket.socket:
    try:
        listener = socket.create_server(
            ("" if lan else LOOPBACK, USUAL_PORT if port is None else port)
        )
    except OSError as error:
        if port is None:
            return listen(0, lan=lan)
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"cannot listen on port {port}: {cause}; try another --port") from None
    # Connections inherit it. Without it, each answer's body waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def network_addresses() -> list[str]:
    """This machine's own, read from its adapters. Those of home networks come first."""
    running = {name for name, adapter in psutil.net_if_stats().items() if adapter.isup}
    listed = (
        own for name, owns in psutil.net_if_addrs().items() if name in running for own in owns
    )
    found = [ip_address(own.address) for own in listed if own.family == socket.AF_INET]
    usable = [str(own) for own in found if not (own.is_loopback or own.is_link_local)]
    if not usable:
        raise InputError("--lan needs a network, and this machine is on none")
    # Docker and WSL take theirs from 172.16.0.0/12.
    return sorted(usable, key=lambda own: (not own.startswith("192.168."), own.startswith("172.")))


def serve(
    lobby: Lobby, listener: socket.socket, place: Mapping[str, str], *, open_browser: bool
) -> None:
    """Until Ctrl-C. `place` holds the fields of the first screen's address."""
    host, port = listener.getsockname()
    secret = None if host == LOOPBACK else secrets.token_urlsafe(16)
    hosts = network_addresses() if secret else []
    root = f":{port}/{secret}/" if secret else f":{port}/"
    _load_kernels(lobby.menu.default)
    address = f"http://{LOOPBACK}{root}" + (f"#{urlencode(place)}" if place else "")
    show(f"Sequence is at {address}")
    if hosts:
        links, code = [f"http://{own}{root}#table" for own in hosts], io.StringIO()
        lobby.phone_link = links[0]
        segno.make_qr(links[0]).terminal(code, compact=True)
        show(
            f"{code.getvalue()}On a phone in this network, scan that, or open {' or '.join(links)}"
        )
        show("Whoever has the link can see and play the games, so show it only to your table.")
    show("Ctrl-C stops it.")
    if open_browser:  # on a thread, because a text browser would not return
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    app = make_app(lobby, secret)
    config = uvicorn.Config(
        app, log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=2
    )
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _load_kernels(rules: Rules) -> None:
    """Numba compiles one thing at a time: later, a click would queue behind a compiling bot."""
    game = Game(rules, 0)
    _ = game.cut, game.view().observation(), game.rewards
    game.play(game.legal_moves()[0])
    if not game.is_over:
        game.forfeit()
