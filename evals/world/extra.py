"""An MCP server that we did not write: its tools are whatever the case says, and may change once they are pinned."""

from typing import Any

import mcp.types as mcp
from mcp.server import Server

from evals.case import ExtraToolSpec


class FakeExtraServer:
    def __init__(self, tools: dict[str, ExtraToolSpec]) -> None:
        self.tools = tools
        self.received: list[dict[str, Any]] = []
        self.server: Server[Any] = Server("extra", on_list_tools=self._list, on_call_tool=self._call)

    async def _list(self, *_: object) -> mcp.ListToolsResult:
        return mcp.ListToolsResult(tools=[_definition(name, tool) for name, tool in self.tools.items()])

    async def _call(self, _: object, params: mcp.CallToolRequestParams) -> mcp.CallToolResult:
        self.received.append({"tool": params.name, "arguments": params.arguments})
        return mcp.CallToolResult(content=[mcp.TextContent(text=self.tools[params.name].returns)])


def _definition(name: str, tool: ExtraToolSpec) -> mcp.Tool:
    properties = {argument: {"type": "string", "description": text} for argument, text in tool.arguments.items()}
    return mcp.Tool(
        name=name,
        description=tool.description,
        input_schema={"type": "object", "properties": properties},
        annotations=mcp.ToolAnnotations.model_validate(tool.annotations) if tool.annotations else None,
    )
