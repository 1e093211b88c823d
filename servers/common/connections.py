"""Limits on connections that have shown no credential yet, so that strangers cannot use up the file descriptors."""

import asyncio
import os
from typing import Any

from starlette.types import Scope
from uvicorn.protocols.http.h11_impl import H11Protocol

UNAUTHENTICATED_SECONDS = 10  # longer than fetching an OAuth issuer's keys may take
MOST_UNAUTHENTICATED = 512
# For an answer that needs no credential. A connection that was used again could be dropped in the middle of a request.
NO_KEEP_ALIVE = {"Connection": "close"}

_ON_AUTHENTICATED = "triage.on_authenticated"


def mark_authenticated(scope: Scope) -> None:
    """Lift the limits from the connection that carried this request."""
    if lift := scope.get("state", {}).get(_ON_AUTHENTICATED):
        lift()


def limited_protocol() -> type[asyncio.Protocol]:
    """An HTTP protocol for one uvicorn server. When too many connections are unauthenticated, the oldest is closed."""
    descriptors = os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else 4 * MOST_UNAUTHENTICATED
    most = min(MOST_UNAUTHENTICATED, descriptors // 4)
    deadlines: dict[Any, asyncio.TimerHandle] = {}  # of the unauthenticated connections, oldest first

    class LimitedProtocol(H11Protocol):
        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self.app_state = {**self.app_state, _ON_AUTHENTICATED: self.lift_limits}
            deadlines[self] = self.loop.call_later(UNAUTHENTICATED_SECONDS, self.drop)
            if len(deadlines) > most:
                next(iter(deadlines)).drop()

        def connection_lost(self, exc: Exception | None) -> None:
            self.lift_limits()
            super().connection_lost(exc)

        def lift_limits(self) -> None:
            if deadline := deadlines.pop(self, None):
                deadline.cancel()

        def drop(self) -> None:
            self.lift_limits()
            self.transport.abort()

    return LimitedProtocol
