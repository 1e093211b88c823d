"""What one server offers, apart from MCP and from any transport."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from servers.common.schema import ACCESS_SCOPES, Call, Result, Role, Status
from servers.common.text.redact import redact

Handler = Callable[[Any], Awaitable[Result]]


@dataclass(frozen=True, kw_only=True)
class ToolResource:
    """A family of resources. Reading `uri_prefix + VALUE` calls `tool` with VALUE as its `argument`."""

    name: str
    description: str
    uri_prefix: str
    tool: type[Call[Any]]
    argument: str
    listing: Call[Any]  # finds the resources to list; none is listed by a server that lacks its tool
    titles: Callable[[Any], Mapping[str, str]]  # from the listing's redacted JSON: each VALUE with its title


@dataclass(frozen=True, kw_only=True)
class PromptTemplate:
    name: str
    description: str
    arguments: Mapping[str, str]  # each one's description; all are required
    render: Callable[[Mapping[str, str]], str]  # raises SourceError for wrong arguments


async def _nothing_to_close() -> None:
    return None


@dataclass(frozen=True, kw_only=True)
class Service:
    role: Role
    instructions: str
    tools: Mapping[type[Call[Any]], Handler]  # a handler takes its call, and raises SourceError
    status: Callable[[], Awaitable[Status]]
    disabled_tools: Mapping[str, str] = field(default_factory=dict)  # by name: what to tell whoever calls one
    resources: Sequence[ToolResource] = ()
    prompts: Sequence[PromptTemplate] = ()
    close: Callable[[], Awaitable[None]] = _nothing_to_close
    scrub: Callable[[str], str] = redact  # applied to every string that leaves, errors included

    @property
    def scopes(self) -> list[str]:
        """Those that its tools need."""
        return [scope for scope in ACCESS_SCOPES if scope == "read" or any(call.scope == scope for call in self.tools)]
