"""What an HTTP request passes before MCP sees it: size, Host and Origin, token, rate. Each refusal is audited."""

import asyncio
import time
from contextlib import suppress
from typing import Any

import pydantic_core
from mcp.server.transport_security import TransportSecurityMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from servers.hosting.access import Access
from servers.hosting.address import Address
from servers.hosting.audit import AUDITED_METHODS, Audit
from servers.hosting.caller import VISIT_KEY, Visit
from servers.hosting.refusal import Refusal
from servers.hosting.service import Service

MAX_REQUEST_BYTES = 1024 * 1024  # the agent's longest report fits even if every character is escaped
BODY_SECONDS = 30

_MISDIRECTED = {
    421: "This server does not answer to that Host. Start it with --public-url naming the address that callers use.",
    403: "Requests from that Origin are not allowed.",
}


class Gate:
    def __init__(self, mcp: ASGIApp, service: Service, address: Address, access: Access, audit: Audit) -> None:
        self._mcp = mcp
        self._service = service
        self._access = access
        self._audit = audit
        self._security = TransportSecurityMiddleware(address.security())
        self._audiences = address.audiences(service.role)
        self._metadata_url = address.metadata_url(service.role) if access.issuer else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.monotonic()
        request = Request(scope, receive)
        visit, body, refusal = None, b"", None
        try:
            try:
                if misdirected := await self._security.validate_request(request):
                    raise Refusal(misdirected.status_code, _MISDIRECTED[misdirected.status_code])
                visit = Visit(await self._access.identify(request.headers.get("authorization", ""), self._audiences))
                await self._access.count_request(visit.caller)
            except Refusal:
                with suppress(Refusal):
                    body = await _read_body(request)  # so that the audit can say what was asked
                raise
            body = await _read_body(request)
        except Refusal as error:
            refusal = error
        if refusal:
            self._record(visit, _decoded(body), refusal.outcome, began)
            await refusal.response(self._metadata_url)(scope, receive, send)
        elif visit:
            await self._mcp({**scope, VISIT_KEY: visit}, _replaying(body, receive), send)
            if body and not visit.audited:
                message = _decoded(body)
                if not message or message.get("method") in AUDITED_METHODS:
                    self._record(visit, message, "malformed", began)

    def _record(self, visit: Visit | None, message: dict[str, Any], outcome: str, began: float) -> None:
        method = message.get("method")
        self._audit.record(
            caller=visit.caller.name if visit else None,
            server=self._service.role,
            params=message.get("params") if method in AUDITED_METHODS else {"name": method},
            outcome=outcome,
            began=began,
            scrub=self._service.scrub,
        )


async def _read_body(request: Request) -> bytes:
    too_large = Refusal(413, f"A request may hold {MAX_REQUEST_BYTES:,} bytes. Send only the part that matters.")
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_REQUEST_BYTES:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise Refusal(408, "The request's body did not arrive.") from None
    return bytes(body)


def _decoded(body: bytes) -> dict[str, Any]:
    try:
        message = pydantic_core.from_json(body, allow_inf_nan=False)
    except ValueError:
        return {}
    return message if isinstance(message, dict) else {}


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
