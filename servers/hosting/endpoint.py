"""One server's HTTP endpoint. A request is checked for Host and Origin, token, rate and size, in that order."""

from mcp.server.auth.middleware.bearer_auth import BearerAuthBackend, RequireAuthMiddleware
from mcp.server.auth.routes import build_resource_metadata_url
from mcp.server.transport_security import RequestBodyLimitMiddleware, TransportSecurityMiddleware
from pydantic import AnyHttpUrl
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from servers.common.connections import mark_authenticated
from servers.hosting.access import AccessPolicy, BearerVerifier
from servers.hosting.address import Address
from servers.hosting.audit import AuditLog
from servers.hosting.errors import RequestRefused
from servers.hosting.request_audit import MAX_REQUEST_BYTES, RequestAuditMiddleware
from servers.hosting.service import Service

_HOST_AND_ORIGIN_ERRORS = {
    421: "This server does not answer to that Host. Start it with --public-url naming the address that callers use.",
    403: "Requests from that Origin are not allowed.",
}


def protected_endpoint(
    mcp: ASGIApp, service: Service, address: Address, access: AccessPolicy, audit: AuditLog
) -> ASGIApp:
    metadata_url, scopes = None, None
    if access.issuer:
        metadata_url = build_resource_metadata_url(AnyHttpUrl(address.url(service.role)))
        # A client signs in for just the scopes that a 401 names.
        scopes = access.issuer.scopes_to_request(address.url(service.role), service.scopes)
    verifier = BearerVerifier(access, address.audiences(service.role))

    # Each layer wraps the one before, so a request meets the last one first.
    app: ASGIApp = RequestBodyLimitMiddleware(mcp, MAX_REQUEST_BYTES)
    app = _with_rate_limit(app, access)
    app = RequireAuthMiddleware(app, ["read"], metadata_url, scopes_supported=scopes)
    app = AuthenticationMiddleware(app, BearerAuthBackend(verifier))
    app = _with_host_and_origin_check(app, address)
    return RequestAuditMiddleware(app, service, audit)


def _with_rate_limit(app: ASGIApp, access: AccessPolicy) -> ASGIApp:
    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        mark_authenticated(scope)
        await access.count_request(scope["user"].username)
        await app(scope, receive, send)

    return limited


def _with_host_and_origin_check(app: ASGIApp, address: Address) -> ASGIApp:
    security = TransportSecurityMiddleware(address.security())

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        if refusal := await security.validate_request(Request(scope)):
            raise RequestRefused(refusal.status_code, _HOST_AND_ORIGIN_ERRORS[refusal.status_code])
        await app(scope, receive, send)

    return checked
