"""Audits the HTTP requests that reach no MCP handler: refused ones and malformed ones."""

import asyncio
import time
from contextlib import suppress
from typing import Any

import pydantic_core
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from servers.hosting.audit import AUDITED_KEY, AUDITED_METHODS, AuditLog
from servers.hosting.errors import REFUSAL_OUTCOMES, RequestRefused
from servers.hosting.service import Service

MAX_REQUEST_BYTES = 1024 * 1024  # the agent's longest report fits even if every character is escaped
BODY_SECONDS = 30
MAX_REFUSED_BYTES = 2048  # a refused request with a longer body is audited without its tool and arguments


class RequestAuditMiddleware:
    """Also turns a RequestRefused from the app into its response."""

    def __init__(self, app: ASGIApp, service: Service, audit: AuditLog) -> None:
        self._app = app
        self._service = service
        self._audit = audit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.monotonic()
        body = _RecordedBody(receive)

        def record(request: dict[str, Any], outcome: str) -> None:
            scope[AUDITED_KEY] = True
            user = scope.get("user")
            caller = user.username if user and user.is_authenticated else None
            if caller is None and not self._audit.admit_anonymous(self._service.role):
                return
            method = request.get("method")
            self._audit.record(
                caller=caller,
                server=self._service.role,
                params=request.get("params") if method in AUDITED_METHODS else {"name": method},
                outcome=outcome,
                began=began,
                scrub=self._service.scrub,
            )

        async def send_audited(message: Message) -> None:
            status = message.get("status")
            if status in REFUSAL_OUTCOMES and AUDITED_KEY not in scope:
                if status != 413:
                    await body.read_rest()  # so that the audit can say what was asked
                record(body.json() if len(body.data) <= MAX_REFUSED_BYTES else {}, REFUSAL_OUTCOMES[status])
            await send(message)

        try:
            await self._app(scope, body.receive, send_audited)
        except RequestRefused as refused:
            await refused.response()(scope, receive, send_audited)
        if body.data and AUDITED_KEY not in scope:
            request = body.json()
            if not request or request.get("method") in AUDITED_METHODS:
                record(request, "malformed")


class _RecordedBody:
    """Keeps a copy of a request's body as the app reads it, and limits how long it may take to arrive."""

    def __init__(self, receive: Receive) -> None:
        self.data = bytearray()
        self._receive = receive
        self._more_to_come = True
        self._due = asyncio.get_running_loop().time() + BODY_SECONDS

    async def receive(self) -> Message:
        if not self._more_to_come:
            return await self._receive()  # the app is waiting to hear of a disconnection
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._due):
                message = await self._receive()
            if message["type"] == "http.request":
                self.data += message.get("body", b"")
                self._more_to_come = message.get("more_body", False)
                return message
        raise RequestRefused(408, "The request's body did not arrive.")

    async def read_rest(self) -> None:
        with suppress(RequestRefused):
            while self._more_to_come and len(self.data) <= MAX_REFUSED_BYTES:
                await self.receive()

    def json(self) -> dict[str, Any]:
        """Empty unless the body is a JSON object."""
        try:
            request = pydantic_core.from_json(self.data, allow_inf_nan=False)
        except ValueError:
            return {}
        return request if isinstance(request, dict) else {}
