"""Stateless Streamable HTTP, so that any replica can answer any request."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

import structlog
import uvicorn
from mcp.server.auth.routes import cors_middleware
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from sse_starlette.sse import AppStatus
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from servers.common.deadline import LONGEST_CALL_SECONDS
from servers.common.errors import ConfigError
from servers.common.schema import Role
from servers.common.settings import Settings
from servers.hosting.access import Access
from servers.hosting.address import METADATA_PATH, Address
from servers.hosting.audit import Audit
from servers.hosting.gate import Gate
from servers.hosting.protocol import mcp_server
from servers.hosting.service import Service

KEEP_ALIVE_SECONDS = 75  # longer than a proxy's usual 60, so that it never reuses a connection that we are closing

log = structlog.get_logger()


def http_app(services: Mapping[Role, Service], settings: Settings, address: Address) -> Starlette:
    """Raises ConfigError."""
    access, audit = Access(settings), Audit(settings)
    if access.issuer and address.on_every_interface and not address.public_url:
        raise ConfigError("TRIAGE_OAUTH_ISSUER needs an audience. Give --public-url, the address that callers use.")
    routes = [Route("/healthz", JSONResponse({"status": "ok", "servers": list(services)}), methods=["GET"])]
    managers = []
    for role, service in services.items():
        managers.append(StreamableHTTPSessionManager(mcp_server(service, audit=audit), stateless=True))
        gate = Gate(managers[-1].handle_request, service, address, access, audit)
        routes += [Route(address.path(role) + slash, gate) for slash in ("", "/")]
        if access.issuer:
            routes.append(_metadata(urlsplit(address.metadata_url(role)).path, address.url(role), access.issuer.url))
    if access.issuer:
        routes.append(_metadata(METADATA_PATH, address.base_url, access.issuer.url))

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for manager in managers:
                await stack.enter_async_context(manager.run())
            yield

    return Starlette(routes=routes, lifespan=lifespan)


def _metadata(path: str, resource: str, issuer: str) -> Route:
    """Protected-resource metadata (RFC 9728), from which a client learns where to sign in."""
    metadata = {
        "resource": resource,
        "authorization_servers": [issuer],
        "scopes_supported": ["read", "write"],
        "bearer_methods_supported": ["header"],
    }
    methods = ["GET", "OPTIONS"]
    return Route(path, cors_middleware(lambda _: JSONResponse(metadata), methods), methods=methods)


@asynccontextmanager
async def listening(services: Mapping[Role, Service], settings: Settings, address: Address) -> AsyncIterator[str]:
    """Serve these services on the running loop, and yield the local base URL. Raises ConfigError."""

    def announced(bound: Address) -> ASGIApp:
        app = http_app(services, settings, bound)
        log.info("listening", urls=[bound.url(role) for role in services], host=bound.host, port=bound.port)
        return app

    async with serving(announced, address) as url:
        yield url


@asynccontextmanager
async def serving(make_app: Callable[[Address], ASGIApp], address: Address) -> AsyncIterator[str]:
    """The app is made once the port is known. Leaving waits for the requests in flight."""
    with _bound(address) as listener:
        address = replace(address, port=listener.getsockname()[1])
        config = uvicorn.Config(
            make_app(address),
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=LONGEST_CALL_SECONDS,
        )
        AppStatus.enable_automatic_graceful_drain = False  # it would cut the answers to 2025-11-25 clients short
        server = _Uvicorn(config)
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield address.local_url
        finally:
            server.should_exit = True
            await running


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to whoever owns the process."""
        yield


def _bound(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server((address.host, address.port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        cause = str(error).partition(" (while")[0]
        raise ConfigError(
            f"Cannot listen on {address.host}:{address.port}: {cause}. Change --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
