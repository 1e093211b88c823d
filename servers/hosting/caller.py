"""Who is calling."""

from dataclasses import dataclass
from typing import Any

from mcp.server import ServerRequestContext

RequestContext = ServerRequestContext[Any]


@dataclass(frozen=True)
class Caller:
    name: str
    may_write: bool


def caller_of(context: RequestContext) -> Caller:
    """An HTTP request that was not authenticated raises KeyError, so it is never taken for a local one."""
    if context.request is None:
        # Whoever starts a stdio or in-process server holds its credentials already.
        return Caller("local", may_write=True)
    token = context.request.scope["user"].access_token
    return Caller(token.client_id, may_write="write" in token.scopes)
