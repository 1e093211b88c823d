"""Stateless Streamable HTTP, so that any replica can answer any request."""

from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import structlog
from mcp.server.auth.routes import create_protected_resource_routes
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import AnyHttpUrl, ConfigDict, TypeAdapter
from sse_starlette.sse import AppStatus
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from servers.common.connections import NO_KEEP_ALIVE, limited_protocol
from servers.common.errors import ConfigError
from servers.common.listener import listening_socket, serving
from servers.common.schema import Role
from servers.common.settings import Settings
from servers.hosting.access import AccessPolicy
from servers.hosting.address import Address
from servers.hosting.audit import AuditLog
from servers.hosting.endpoint import protected_endpoint
from servers.hosting.protocol import mcp_server
from servers.hosting.service import Service

if TYPE_CHECKING:
    from servers.hosting.oauth import OAuthIssuer

METADATA_PATH = "/.well-known/oauth-protected-resource"

log = structlog.get_logger()


def http_app(services: Mapping[Role, Service], settings: Settings, address: Address) -> Starlette:
    """Raises ConfigError."""
    access, audit = AccessPolicy(settings), AuditLog(settings)
    if access.issuer and address.on_every_interface and not address.public_url:
        raise ConfigError("TRIAGE_OAUTH_ISSUER needs an audience. Give --public-url, the address that callers use.")
    health = JSONResponse({"status": "ok", "servers": list(services)}, headers=NO_KEEP_ALIVE)
    routes = [Route("/healthz", health, methods=["GET"])]
    managers = []
    for role, service in services.items():
        manager = StreamableHTTPSessionManager(mcp_server(service, audit=audit), stateless=True)
        managers.append(manager)
        endpoint = protected_endpoint(manager.handle_request, service, address, access, audit)
        routes += [Route(address.path(role), endpoint), Route(f"{address.path(role)}/", endpoint)]
        if access.issuer:
            routes.append(_metadata_route(address.url(role), access.issuer, [services[role]]))
    if access.issuer:
        # A client that finds no metadata under a server's path looks here, even if the public URL has a path.
        fallback = _metadata_route(address.base_url, access.issuer, services.values())
        routes.append(Route(METADATA_PATH, fallback.endpoint, methods=fallback.methods))

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for manager in managers:
                await stack.enter_async_context(manager.run())
            stack.callback(audit.end_window)
            yield

    return Starlette(routes=routes, lifespan=lifespan)


def _metadata_route(resource: str, issuer: "OAuthIssuer", services: Iterable[Service]) -> Route:
    """Protected-resource metadata (RFC 9728), from which a client learns where to sign in."""
    # Clients compare these URLs as text, so a bare origin must not gain a slash.
    as_url = TypeAdapter(AnyHttpUrl, config=ConfigDict(url_preserve_empty_path=True)).validate_python
    scopes = ["read", "write", *{"route"}.intersection(scope for each in services for scope in each.scopes)]
    (route,) = create_protected_resource_routes(
        as_url(resource), [as_url(issuer.url)], issuer.scopes_to_request(resource, scopes)
    )
    return route


@asynccontextmanager
async def listening(services: Mapping[Role, Service], settings: Settings, address: Address) -> AsyncIterator[str]:
    """Serve these services on the running loop, and yield the local base URL. Raises ConfigError."""
    AppStatus.enable_automatic_graceful_drain = False  # it would cut the answers to 2025-11-25 clients short
    with listening_socket(address.host, address.port, advice="Change --host or --port.") as listener:
        bound = replace(address, port=listener.getsockname()[1])
        app = http_app(services, settings, bound)
        log.info("listening", urls=[bound.url(role) for role in services], host=bound.host, port=bound.port)
        async with serving(app, listener, limited_protocol()):
            yield bound.local_url
