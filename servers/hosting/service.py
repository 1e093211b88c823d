"""What one server offers, apart from MCP and from any transport."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from servers.common.schema import Call, Result, Role, Status
from servers.common.text.redact import redact

Handler = Callable[[Any], Awaitable[Result]]


async def _nothing_to_close() -> None:
    return None


@dataclass(frozen=True, kw_only=True)
class Service:
    role: Role
    instructions: str
    tools: Mapping[type[Call[Any]], Handler]  # a handler takes its call, and raises SourceError
    status: Callable[[], Awaitable[Status]]
    close: Callable[[], Awaitable[None]] = _nothing_to_close
    scrub: Callable[[str], str] = redact  # applied to every string that leaves, errors included
