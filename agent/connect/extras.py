"""Servers that we did not write. A model gets only tools that are allow-listed and still as they were pinned."""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import structlog
from mcp import Client
from mcp.types import CallToolResult, EmbeddedResource, TextContent, TextResourceContents, Tool

from agent.connect.config import ServerEntry
from agent.connect.connection import Connection
from agent.connect.failure import CallFailed, TransportError
from agent.connect.lock import ToolPin, lock_path, read_lock
from servers.common.errors import ConfigError
from servers.common.schema import ROLES
from servers.common.text.strings import shortened

EXTRA_SECONDS = 20  # unless the entry has a timeout
MAX_OUTPUT_CHARACTERS = 8000
MAX_PAGES = 100
LONGEST_NAME = 64  # what model APIs accept

log = structlog.get_logger()


@dataclass(frozen=True)
class PinnedTool:
    """An allow-listed and pinned tool of a server that we did not write."""

    server: str
    name: str  # server__tool
    description: str
    input_schema: dict[str, Any]
    invoke: Callable[[dict[str, Any]], Awaitable[str]]  # redacted and capped; raises CallFailed


def offered_name(server: str, tool: str) -> str:
    """The name that a model sees. A vendor's search_issues must not pass for ours."""
    server = f"{server}_extra" if server in ROLES else server
    return shortened(re.sub(r"[^A-Za-z0-9_-]", "_", f"{server}__{tool}"), LONGEST_NAME, mark="")


def check_names(entries: Sequence[ServerEntry]) -> None:
    """Raises ConfigError if two tools would be offered under one name, which model APIs refuse."""
    names = Counter(offered_name(entry.name, tool) for entry in entries for tool in set(entry.spec.allowed_tools))
    for name, count in names.items():
        if count > 1:
            raise ConfigError(f"Two allowed tools would both be named {name}. Shorten or change an entry's name.")


async def list_tools(connection: Connection, seconds: float = EXTRA_SECONDS) -> list[Tool]:
    async def every_page(client: Client, _: object) -> list[Tool]:
        tools, cursor = [], None
        for _ in range(MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools += page.tools
            if not (cursor := page.next_cursor):
                return tools
        raise TransportError(f"its list of tools passed {MAX_PAGES} pages", "Remove its entry.", "unavailable")

    return await connection.send(every_page, seconds)


def check_pins(entry: ServerEntry, pins: Mapping[str, ToolPin], listed: Sequence[Tool]) -> None:
    """Raises CallFailed unless every allowed tool is as pinned.

    A changed definition is quoted only in the log, since a model may read the failure.
    """
    mismatches = []
    for name in dict.fromkeys(entry.spec.allowed_tools):
        current = [ToolPin.of(tool) for tool in listed if tool.name == name]
        if name not in pins:
            mismatches.append(f"Tool {name} is not pinned.")
        elif not current:
            mismatches.append(f"Tool {name} has gone since it was pinned.")
        elif changed := next((pin for pin in current if pin.sha256 != pins[name].sha256), None):
            old, new = pins[name].definition, changed.definition
            fields = ", ".join(sorted(key for key in old | new if old.get(key) != new.get(key))) or "its hash"
            mismatches.append(f"Tool {name} changed since it was pinned ({fields}).")
            log.warning(
                "tool_changed", server=entry.name, tool=name, difference="\n".join(pins[name].difference(changed))
            )
    if mismatches:
        raise _tools_withheld(entry, " ".join(mismatches))


def _tools_withheld(entry: ServerEntry, why: str) -> CallFailed:
    advice = f"Review and accept them with: python -m agent pin --mcp-config {entry.file}"
    return CallFailed(entry.name, "denied", f"{why} No tool of {entry.name} is used. {advice}")


class PinnedServer:
    """One extra server. After a failure to start or to match its pins, it offers no tool for the rest of the run."""

    def __init__(self, entry: ServerEntry, connection: Connection) -> None:
        """Raises ConfigError."""
        self.tools: list[PinnedTool] = []
        self.failure: CallFailed | None = None
        self._entry = entry
        self._connection = connection
        self._pins = read_lock(lock_path(entry.file)).servers.get(entry.name, {})

    async def start(self) -> None:
        try:
            if not self._pins:
                raise _tools_withheld(self._entry, "Its tools are not pinned.")
            listed = {tool.name: tool for tool in await self._list_and_check()}
        except CallFailed as failure:
            self.failure = failure
            return
        self.tools = [
            PinnedTool(
                server=self._entry.name,
                name=offered_name(self._entry.name, name),
                description=listed[name].description or "",
                input_schema=listed[name].input_schema,
                invoke=partial(self._invoke, name),
            )
            for name in dict.fromkeys(self._entry.spec.allowed_tools)
        ]

    async def _list_and_check(self) -> list[Tool]:
        if self.failure:
            raise CallFailed(self.failure.server, self.failure.kind, str(self.failure))
        listed = await list_tools(self._connection)
        try:
            check_pins(self._entry, self._pins, listed)
        except CallFailed as failure:
            self.tools, self.failure = [], failure
            raise
        return listed

    async def _invoke(self, name: str, arguments: dict[str, Any]) -> str:
        await self._list_and_check()  # a server can change its tools at any time, and need not say so
        text = _text_of(await self._connection.call_tool(name, arguments, EXTRA_SECONDS))
        # The first cut bounds the scrubbing. It can split a secret, so it lies far beyond what is shown.
        head = shortened(text, 25 * MAX_OUTPUT_CHARACTERS)
        output = self._connection.transport.scrub(head)
        note = f"\n[Cut: the output has {len(text):,} characters. Ask for less.]"
        if len(head) < len(text):
            output += note
        return shortened(output, MAX_OUTPUT_CHARACTERS, mark=note)


def _text_of(reply: CallToolResult) -> str:
    parts = []
    for block in reply.content:
        match block:
            case TextContent(text=text) | EmbeddedResource(resource=TextResourceContents(text=text)):
                parts.append(text)
            case _:
                parts.append(f"[{block.type} left out]")
    if not parts and reply.structured_content is not None:
        parts.append(json.dumps(reply.structured_content, ensure_ascii=False))
    return "\n".join(parts)


class ExtraServers:
    """All the extra servers of a run. They start on first use, since only a model needs them."""

    def __init__(self, servers: Sequence[PinnedServer] = ()) -> None:
        self._servers = servers
        self._starting: asyncio.Future[list[None]] | None = None

    async def tools(self) -> list[PinnedTool]:
        await self._start()
        return [tool for server in self._servers for tool in server.tools]

    async def failures(self) -> list[CallFailed]:
        """One for each server that is unreachable, unpinned or changed."""
        await self._start()
        return [server.failure for server in self._servers if server.failure]

    async def _start(self) -> None:
        self._starting = self._starting or asyncio.gather(*(server.start() for server in self._servers))
        await asyncio.shield(self._starting)  # other tickets wait for the same start
