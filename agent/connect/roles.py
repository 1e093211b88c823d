"""Decides whether an entry named zendesk, git or sentry is our server. Teams give those names to vendors' too."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus

import httpx2
from mcp.types import Tool

from agent.connect.config import ServerEntry
from agent.connect.connection import Connection
from agent.connect.failure import TransportError
from servers.common.tls import tls_context

PROBE_SECONDS = 3  # added to the deadlines of a hung server, it still leaves a report within 30 s

# A tool and one of its arguments. Vendors' tools share names such as get_ticket and search_issues with ours.
_SIGNATURES = {
    "zendesk": ("get_ticket", "host"),
    "git": ("locate_fault", "revs"),
    "sentry": ("get_issue", "ref"),
}


def has_our_tools(role: str, tools: Sequence[Tool]) -> bool:
    name, argument = _SIGNATURES[role]
    return any(tool.name == name and argument in tool.input_schema.get("properties", {}) for tool in tools)


async def why_not_ours(entry: ServerEntry, connection: Connection, *, has_local_source: bool) -> str | None:
    """None if the entry takes its role. One that does not answer keeps it, unless flags or variables offer a source."""
    if entry.maker == "other":
        return "it is another project's server"
    if entry.maker == "ours":
        return "its host does not serve that role" if await _is_not_hosted(entry) else None
    if tools := await _first_tools(connection):
        return None if has_our_tools(entry.name, tools) else "it has another project's tools"
    return "it did not answer as our server" if has_local_source else None


async def _first_tools(connection: Connection) -> list[Tool]:
    """One try, which leaves the session open for the run. A failure is left for the first real call to report."""
    session = connection.session()
    with suppress(TimeoutError, TransportError):
        async with asyncio.timeout(min(PROBE_SECONDS, connection.transport.seconds or PROBE_SECONDS)):
            await session.connect_finished.wait()
            return (await session.run(lambda client: client.list_tools())).tools
    return []


async def _is_not_hosted(entry: ServerEntry) -> bool:
    """A 404 alone may be a deployment under way, and /healthz alone may be answered by another role's process."""
    base, found, _ = entry.spec.url.rpartition(f"/{entry.name}/mcp")
    if not found:
        return False
    with suppress(TimeoutError, httpx2.HTTPError, ValueError):
        async with (
            asyncio.timeout(PROBE_SECONDS),
            httpx2.AsyncClient(verify=tls_context(), headers=entry.spec.headers) as http,
        ):
            match (await http.get(f"{base}/healthz")).json():
                case {"servers": list(hosted)} if entry.name not in hosted:
                    return (await http.get(entry.spec.url)).status_code == HTTPStatus.NOT_FOUND
    return False
