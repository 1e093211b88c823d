"""One MCP connection, on which every wait has a deadline."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp import Client
from mcp.server import Server
from mcp.shared.exceptions import MCPError
from mcp.types import ImageContent, TextContent, TextResourceContents

from agent.connect.failure import CallFailed
from servers.schema import FAILURE_KEY, STATUS_URI, Call, Illustrated, Image, R, Status


class Connection:
    def __init__(self, name: str, client: Client) -> None:
        self.name = name
        self._client = client

    async def call(self, call: Call[R]) -> R:
        loop = asyncio.get_running_loop()

        async def renew(progress: float, total: float | None, message: str | None) -> None:
            timeout.reschedule(loop.time() + call.seconds)

        arguments = call.model_dump(mode="json", exclude_defaults=True)
        try:
            async with asyncio.timeout(call.seconds) as timeout:
                reply = await self._client.call_tool(call.tool, arguments, progress_callback=renew)
        except TimeoutError:
            raise CallFailed(self.name, "unavailable", f"No answer in {call.seconds:.0f} s.") from None
        text = "".join(block.text for block in reply.content if isinstance(block, TextContent))
        if reply.is_error:
            raise CallFailed(self.name, (reply.meta or {}).get(FAILURE_KEY, "unavailable"), text)
        result = call.result_type().model_validate_json(text)
        for block in reply.content:
            if isinstance(block, ImageContent) and isinstance(result, Illustrated):
                result.image = Image(media_type=block.mime_type, base64=block.data)
        return result

    async def status(self) -> Status:
        try:
            reply = await self._client.read_resource(STATUS_URI)
        except MCPError as error:
            raise CallFailed(self.name, "unavailable", error.message) from None
        text = "".join(part.text for part in reply.contents if isinstance(part, TextResourceContents))
        return Status.model_validate_json(text)


@asynccontextmanager
async def in_process(name: str, server: Server[Any]) -> AsyncIterator[Connection]:
    async with Client(server, validate_tool_results=False) as client:
        yield Connection(name, client)
