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
from agent.connect.roles import why_not_ours
from agent.connect.transports import EntryTransport, LocalTransport
from servers.build import build_file_server, build_servers, configured_by
from servers.common.concurrency import together, unblocking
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
    settings: Settings, configs: Sequence[Path] = (), *, roles: Iterable[Role] = ROLES, with_extras: bool = True
) -> AsyncIterator[Servers]:
    """Raises ConfigError. A server that cannot be reached raises nothing here: its calls fail instead."""
    roles = list(roles)
    local_roles = [role for role in ROLES if configured_by(role, settings)]
    entries = read_configs(configs, settings.env, local_roles=local_roles, with_extras=with_extras)
    remote = {name: Connection(EntryTransport(entry, settings.env)) for name, entry in entries.items()}
    opened = list(remote.values())  # none connects before it is used
    async with closing(opened):
        allowed = [entry for entry in entries.values() if with_extras and entry.spec.allowed_tools]
        named = [entries[role] for role in ROLES if role in entries and (role in roles or entries[role] in allowed)]
        ours = await _entries_that_are_ours(named, remote, settings)
        _refuse_two_sources([role for role in roles if role in ours], ours, settings)

        allowed = [entry for entry in allowed if entry.name not in ours]
        check_names(allowed)
        extras = ExtraServers([PinnedServer(entry, remote[entry.name]) for entry in allowed])
        unused = [name for name, entry in entries.items() if name not in ROLES and not entry.spec.allowed_tools]
        if unused and len(roles) != 1:  # `doctor` connects once for each role, and would repeat this
            log.info("entries_unused", entries=unused, why="not named zendesk, git or sentry, and without allowedTools")

        local = build_servers(settings, [role for role in roles if role not in ours])
        connections = {}
        for role in roles:
            if role in ours:
                connections[role] = remote[role]
            elif role in local:
                connections[role] = Connection(LocalTransport(role, local[role]))
                opened.append(connections[role])
        sessions = {role: connection.session() for role, connection in connections.items()}  # all start connecting
        for role in local:
            await sessions[role].connect_finished.wait()
        yield Servers(connections, settings, extras)


async def _entries_that_are_ours(
    named: Sequence[ServerEntry], remote: Mapping[str, Connection], settings: Settings
) -> dict[str, ServerEntry]:
    local: dict[str, set[str]] = {role: set(configured_by(role, settings)) for role in ROLES}
    reasons = await together(
        *(
            why_not_ours(entry, remote[entry.name], has_local_source=bool(local[entry.name] - entry.variables))
            for entry in named
        )
    )
    ours = {}
    for entry, reason in zip(named, reasons, strict=True):
        if reason is None:
            ours[entry.name] = entry
            continue
        outcome = "runs in this process" if local[entry.name] else "is off"
        message = f"The entry {entry.name} does not take that role, as {reason}. Our {entry.name} server {outcome}."
        log.info("entry_not_ours", message=message)
    return ours


def _refuse_two_sources(roles: Iterable[Role], ours: Mapping[str, ServerEntry], settings: Settings) -> None:
    """A variable that one of our entries expands is meant for its server, and is not a second source."""
    expanded = {name for entry in ours.values() for name in entry.variables}
    for role in roles:
        if others := [name for name in configured_by(role, settings) if name not in expanded]:
            both = f"by {ours[role].file} and by {', '.join(others)}"
            raise ConfigError(f"The {role} source is configured twice, {both}. Remove one.")
