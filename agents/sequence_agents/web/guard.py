"""Keeping other sites out, and reading what the page sends."""

from __future__ import annotations

import json
import re
from typing import Any, TypeVar

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sequence_env.errors import InputError

Value = TypeVar("Value")

MAX_UPLOAD = 8 * 2**20
MAX_MESSAGE = 16 * 2**10
# Any port, because an SSH tunnel may bring the page to another one.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class OnlyOurPage:
    """Refuses a foreign Host (a rebound DNS name) and a foreign Origin (another site's script)."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http" and (fault := _fault(Headers(scope=scope))):
            app = JSONResponse({"error": fault}, 403)
        await app(scope, receive, send_with_headers)


def _fault(headers: Headers) -> str | None:
    host = headers.get("host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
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


class Fields:
    """The JSON object in a request."""

    def __init__(self, body: bytes) -> None:
        try:
            self._values: Any = json.loads(body)
        except (ValueError, RecursionError):
            self._values = None
        if not isinstance(self._values, dict):
            raise InputError("the request must hold a JSON object")

    @classmethod
    async def of(cls, request: Request) -> Fields:
        return cls(await read_body(request, MAX_MESSAGE))

    def get(self, name: str, kind: type[Value], default: Value | None = None) -> Value:
        value = self._values.get(name, default)
        if type(value) is not kind:
            raise InputError(f"the request needs {name}, of type {kind.__name__}")
        return value

    def listed(self, name: str, kind: type[Value]) -> list[Value]:
        """A list of one type, which is empty if it is left out."""
        values = self.get(name, list, [])
        if any(type(value) is not kind for value in values):
            raise InputError(f"each of {name} must be of type {kind.__name__}")
        return values


def query_number(request: Request, name: str, default: int) -> int:
    text = request.query_params.get(name, str(default))
    if not re.fullmatch("[0-9]{1,9}", text):
        raise InputError(f"{name} must be a whole number")
    return int(text)
