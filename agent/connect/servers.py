"""The servers of one run, by role."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import structlog

from agent.connect.config import Entry, read_configs
from agent.connect.connection import Connection, in_process, link_to_entry, link_to_server
from agent.connect.extras import Extras as Extras
from agent.connect.extras import ExtraServer, ExtraServers, check_names
from agent.connect.extras import ExtraTool as ExtraTool
from agent.connect.failure import CallFailed
from servers.build import build_file_server, build_servers, configured_by
from servers.common.errors import ConfigError
from servers.common.schema import ROLES, Call, R, Role
from servers.common.settings import Settings
from servers.zendesk.schema import GetTicket, ReadAttachment

log = structlog.get_logger()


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
async def connect(
    settings: Settings, configs: Sequence[Path] = (), *, roles: Iterable[Role] = ROLES
) -> AsyncIterator[Servers]:
    """Raises ConfigError. A server that cannot be reached fails its calls, not this."""
    entries, roles = read_configs(configs, settings.env), list(roles)
    _refuse_two_sources(roles, entries, settings)
    allowed = [entry for entry in entries.values() if entry.is_extra and entry.spec.allowed_tools]
    check_names(allowed)
    unused = [entry.name for entry in entries.values() if entry.is_extra and not entry.spec.allowed_tools]
    if unused and len(roles) != 1:  # a check of one role has no concern with the rest
        log.info("entries_unused", entries=unused, why="not named zendesk, git or sentry, and without allowedTools")
    extra_links = [link_to_entry(entry, settings.env) for entry in allowed]
    extras = ExtraServers([ExtraServer(entry, link) for entry, link in zip(allowed, extra_links, strict=True)])
    local = build_servers(settings, [role for role in roles if role not in entries])
    links = {
        role: link_to_server(role, local[role]) if role in local else link_to_entry(entries[role], settings.env)
        for role in roles
        if role in local or role in entries
    }
    async with AsyncExitStack() as stack:
        for link in (*links.values(), *extra_links):
            await stack.enter_async_context(link)
        for link in (*links.values(), *extra_links):
            stack.callback(link.close)  # all begin to close before any is waited for
        sessions = {role: link.warm() for role, link in links.items()}
        for role in local:
            await sessions[role].settled.wait()
        yield Servers({role: Connection(link) for role, link in links.items()}, settings, extras)


def _refuse_two_sources(roles: Iterable[Role], entries: Mapping[str, Entry], settings: Settings) -> None:
    passed_on = {name for entry in entries.values() for name in entry.variables}
    for role in roles:
        if role in entries and (also := [name for name in configured_by(role, settings) if name not in passed_on]):
            both = f"by {entries[role].file} and by {', '.join(also)}"
            raise ConfigError(f"The {role} source is configured twice, {both}. Remove one.")
