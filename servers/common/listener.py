"""Serves an ASGI app on the running event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from servers.common.deadline import LONGEST_CALL_SECONDS
from servers.common.errors import ConfigError

BACKLOG = 128  # asyncio accepts this many connections at once, before any limit can close one
KEEP_ALIVE_SECONDS = 75  # longer than a proxy's usual 60, so that it never reuses a connection that we are closing


def listening_socket(host: str, port: int, *, advice: str = "") -> socket.socket:
    """Raises ConfigError, which ends with `advice`."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        cause = str(error).partition(" (while")[0]
        raise ConfigError(f"Cannot listen on {host}:{port}: {cause}. {advice}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@asynccontextmanager
async def serving(
    app: ASGIApp, listener: socket.socket, protocol: type[asyncio.Protocol] = H11Protocol
) -> AsyncIterator[None]:
    """On exit, requests in flight finish."""
    config = uvicorn.Config(
        app,
        http=protocol,
        backlog=BACKLOG,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=LONGEST_CALL_SECONDS,
    )
    server = _UvicornWithoutSignals(config)
    running = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await running


class _UvicornWithoutSignals(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Install no handlers: the program that runs this server decides when it stops."""
        yield
