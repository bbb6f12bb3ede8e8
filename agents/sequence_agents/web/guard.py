"""Keeping strangers and other sites out, and reading what the page sends."""

from __future__ import annotations

import re
import secrets
from typing import TypeVar

import msgspec
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sequence_env.errors import InputError

Form = TypeVar("Form")

MAX_UPLOAD = 8 * 2**20
MAX_MESSAGE = 32 * 2**10
# Any port, because an SSH tunnel may bring the page to another one.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class OnlyOurPage:
    """Refuses a foreign Origin (another site's script), and a foreign Host (a rebound DNS name).

    With a `secret`, any Host will do, but every path must begin with the secret. A cookie would
    also be sent to the machine's other ports.
    """

    def __init__(self, app: ASGIApp, secret: str | None) -> None:
        self._app, self._root = app, "" if secret is None else f"/{secret}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http" and (fault := self._fault(scope["path"], Headers(scope=scope))):
            app = JSONResponse({"error": fault}, 403)
        await app({**scope, "root_path": self._root}, receive, send_with_headers)

    def _fault(self, path: str, headers: Headers) -> str | None:
        host, start = headers.get("host", ""), f"{self._root}/".encode()
        if not secrets.compare_digest(path.encode()[: len(start)], start):
            return "Use the link or the QR code that sequence play shows. Each start has a new one."
        if not self._root and not _LOOPBACK_HOST.fullmatch(host):
            return "Foreign Host: this server answers only as 127.0.0.1 or localhost."
        if any(origin.lower() != f"http://{host}".lower() for origin in headers.getlist("origin")):
            return "Foreign Origin: this server answers only its own page."
        return None


async def read_body(request: Request, limit: int) -> bytes:
    """Counted as it arrives, because a chunked body declares no length."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise HTTPException(413, f"That is too large: the limit is {limit // 1024:,} KB.")
    return bytes(body)


async def read(request: Request, form: type[Form]) -> Form:
    """The query of a GET, or else the JSON body, checked against a `msgspec.Struct`."""
    try:
        if request.method == "GET":
            return msgspec.convert(dict(request.query_params), form, strict=False)
        return msgspec.json.decode(await read_body(request, MAX_MESSAGE), type=form)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"the server cannot read that request: {error}") from None
