"""Who is calling."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mcp.server import ServerRequestContext

from servers.common.schema import ACCESS_SCOPES

RequestContext = ServerRequestContext[Any]


@dataclass(frozen=True)
class Caller:
    name: str
    scopes: Sequence[str]


def caller_of(context: RequestContext) -> Caller:
    """An HTTP request that was not authenticated raises KeyError, so it is never taken for a local one."""
    if context.request is None:
        # Whoever starts a stdio or in-process server holds its credentials already.
        return Caller("local", ACCESS_SCOPES)
    token = context.request.scope["user"].access_token
    return Caller(token.client_id, token.scopes)
