"""Typed calls to one of our three servers, wherever it runs."""

import time
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from mcp import Client
from mcp.server import Server
from mcp.types import ImageContent, TextResourceContents
from mcp.types.version import LATEST_MODERN_VERSION
from pydantic import ValidationError

from agent.connect.breaker import Breaker
from agent.connect.config import Entry
from agent.connect.failure import CallFailed, ToolFailed
from agent.connect.link import Link, text_of
from servers.common.schema import STATUS_URI, Call, Illustrated, Image, R, Status

STATUS_SECONDS = 13
MAX_RESULT_CHARACTERS = 2_000_000  # our servers cap results far below this
HTTP_TRIES = 5
STDIO_TRIES = 3  # each one starts a process


class Connection:
    def __init__(self, link: Link) -> None:
        self.name = link.name
        self._link = link
        # A server that answers may still have lost its source, and then spends its own retries on every call.
        self._sources: defaultdict[str, Breaker] = defaultdict(lambda: Breaker(rounds=3))

    async def call(self, call: Call[R]) -> R:
        """Raises CallFailed, and nothing else."""
        source, began = self._sources[call.tool], time.monotonic()
        source.check()
        arguments = call.model_dump(mode="json", exclude_defaults=True)
        try:
            reply = await self._link.call_tool(call.tool, arguments, call.seconds)
        except ToolFailed as failure:
            if not failure.ours:
                raise self._stranger(f"refused {call.tool} ({failure})") from None
            if failure.kind == "unavailable":
                source.failed(failure, began)
            else:
                source.answered()
            raise
        source.answered()
        result = self._parsed(call.result_type(), text_of(reply), call.tool)
        if isinstance(result, Illustrated):
            images = (block for block in reply.content if isinstance(block, ImageContent))
            result.image = next((Image(media_type=image.mime_type, base64=image.data) for image in images), None)
        return result

    async def status(self) -> Status:
        """Raises CallFailed, and nothing else."""
        reply = await self._link.send(lambda client, _: client.read_resource(STATUS_URI), STATUS_SECONDS)
        text = "".join(part.text for part in reply.contents if isinstance(part, TextResourceContents))
        return self._parsed(Status, text, "the status request")

    def _parsed(self, kind: type[R], text: str, what: str) -> R:
        fault = "too long"
        if len(text) <= MAX_RESULT_CHARACTERS:
            try:
                return kind.model_validate_json(text)
            except ValidationError as error:
                first = error.errors()[0]
                fault = ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))
        raise self._stranger(f"sent a malformed reply to {what} ({self._link.one_line(fault)})")

    def _stranger(self, did: str) -> CallFailed:
        """Many configs already have an entry named git or sentry, for someone else's server."""
        advice = f"It must be this release's `python -m servers {self.name}`. If it is another, rename its entry."
        return CallFailed(self.name, "unavailable", f"The {self.name} server {did}. {advice}")


def link_to_entry(entry: Entry, env: Mapping[str, str]) -> Link:
    from agent.connect.transports import Transport

    transport, spec = Transport(entry, env), entry.spec
    return Link(
        entry.name,
        transport.open,
        label=transport.label,
        scrub=transport.scrub,
        tries=STDIO_TRIES if spec.type == "stdio" else HTTP_TRIES,
        seconds=spec.timeout and spec.timeout / 1000,
        renews_token=bool(spec.headers_helper),
    )


def link_to_server(name: str, server: Server[Any]) -> Link:
    """In-process, and still over MCP. Closing the client closes the server, so it is never restarted."""
    client = Client(server, mode=LATEST_MODERN_VERSION, validate_tool_results=False, cache=None)
    return Link(name, lambda _: client, label=f"The {name} server", tries=1, restartable=False)


@asynccontextmanager
async def in_process(name: str, server: Server[Any]) -> AsyncIterator[Connection]:
    async with link_to_server(name, server) as link:
        await link.warm().settled.wait()
        yield Connection(link)
