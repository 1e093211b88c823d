"""The servers of one run, by role."""

from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import structlog

from agent.connect.config import ServerEntry, read_configs
from agent.connect.connection import Connection, closing, in_process
from agent.connect.extras import ExtraServers, PinnedServer, check_names
from agent.connect.failure import CallFailed
from agent.connect.transports import EntryTransport, LocalTransport
from servers.build import build_file_server, build_servers, configured_by
from servers.common.concurrency import unblocking
from servers.common.errors import ConfigError
from servers.common.schema import ROLES, Call, R, Role
from servers.common.settings import Settings
from servers.zendesk.schema import GetTicket, ReadAttachment

log = structlog.get_logger()


@dataclass(frozen=True)
class Servers:
    connections: Mapping[Role, Connection]  # a role that is not configured is absent
    settings: Settings
    extras: ExtraServers = field(default_factory=ExtraServers)
    ticket_file: Connection | None = None  # set by with_ticket_file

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
        server = await unblocking(partial(build_file_server, name, content, self.settings), small=False)
        async with in_process("zendesk", server) as connection:
            yield replace(self, ticket_file=connection)


@asynccontextmanager
async def connect(
    settings: Settings, configs: Sequence[Path] = (), *, roles: Iterable[Role] = ROLES
) -> AsyncIterator[Servers]:
    """Raises ConfigError. A server that cannot be reached raises nothing here: its calls fail instead."""
    entries, roles = read_configs(configs, settings.env), list(roles)
    _refuse_two_sources(roles, entries, settings)
    allowed = [entry for entry in entries.values() if entry.is_extra and entry.spec.allowed_tools]
    check_names(allowed)
    unused = [entry.name for entry in entries.values() if entry.is_extra and not entry.spec.allowed_tools]
    if unused and len(roles) != 1:  # `doctor` connects once for each role, and would repeat this
        log.info("entries_unused", entries=unused, why="not named zendesk, git or sentry, and without allowedTools")
    extra_connections = [Connection(EntryTransport(entry, settings.env)) for entry in allowed]
    extras = ExtraServers(list(map(PinnedServer, allowed, extra_connections)))
    local = build_servers(settings, [role for role in roles if role not in entries])
    connections = {}
    for role in roles:
        if role in entries:
            connections[role] = Connection(EntryTransport(entries[role], settings.env))
        elif role in local:
            connections[role] = Connection(LocalTransport(role, local[role]))
    async with closing([*connections.values(), *extra_connections]):
        sessions = {role: connection.session() for role, connection in connections.items()}  # all start connecting
        for role in local:
            await sessions[role].connect_finished.wait()
        yield Servers(connections, settings, extras)


def _refuse_two_sources(roles: Iterable[Role], entries: Mapping[str, ServerEntry], settings: Settings) -> None:
    """A variable that the config itself expands is meant for its server, and is not a second source."""
    expanded = {name for entry in entries.values() for name in entry.variables}
    for role in roles:
        if role not in entries:
            continue
        if others := [name for name in configured_by(role, settings) if name not in expanded]:
            both = f"by {entries[role].file} and by {', '.join(others)}"
            raise ConfigError(f"The {role} source is configured twice, {both}. Remove one.")
