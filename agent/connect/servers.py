"""The servers of one run, by role."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agent.connect.connection import Connection, in_process
from agent.connect.failure import CallFailed
from servers.build import build_file_server, build_servers
from servers.schema import Call, R, Role
from servers.settings import Settings
from servers.zendesk.schema import GetTicket, ReadAttachment


@dataclass(frozen=True)
class ExtraTool:
    """An allow-listed and pinned tool of a server that we did not write."""

    server: str
    name: str  # server__tool
    description: str
    input_schema: dict[str, Any]
    invoke: Callable[[dict[str, Any]], Awaitable[str]]  # redacted and capped; raises CallFailed


@dataclass(frozen=True)
class Extras:
    tools: Sequence[ExtraTool] = ()
    failures: Sequence[CallFailed] = ()  # each extra server that is unreachable, unpinned or changed


async def _no_extras() -> Extras:
    return Extras()


@dataclass(frozen=True)
class Servers:
    connections: Mapping[Role, Connection]  # a role that is not configured is absent
    settings: Settings
    extras: Callable[[], Awaitable[Extras]] = _no_extras  # started on first use, since only a model needs them
    ticket_file: Connection | None = None

    def has(self, role: Role) -> bool:
        return role in self.connections

    async def call(self, call: Call[R]) -> R:
        """Raises CallFailed, and nothing else."""
        if self.ticket_file and call.tool in (GetTicket.tool, ReadAttachment.tool):
            return await self.ticket_file.call(call)
        if call.server not in self.connections:
            raise CallFailed(call.server, "invalid", f"The {call.server} source is not configured.")
        return await self.connections[call.server].call(call)

    @asynccontextmanager
    async def with_ticket_file(self, name: str, content: bytes) -> AsyncIterator["Servers"]:
        """These servers, but reading tickets from one file. Searches still go to the configured source."""
        async with in_process("zendesk", build_file_server(name, content, self.settings)) as connection:
            yield replace(self, ticket_file=connection)


@asynccontextmanager
async def connect(settings: Settings, configs: Sequence[Path] = ()) -> AsyncIterator[Servers]:
    """Raises ConfigError. A server that cannot be reached fails its calls, not this."""
    async with AsyncExitStack() as stack:
        connections = {
            role: await stack.enter_async_context(in_process(role, server))
            for role, server in build_servers(settings).items()
        }
        yield Servers(connections, settings)
