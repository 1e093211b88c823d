"""Serves a Service over MCP. Every call is validated, bounded in time and redacted here, whatever the tool."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import mcp.types as mcp
import structlog
from mcp.server import Server, ServerRequestContext
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError

from servers.errors import SourceError
from servers.hosting.deadline import deadline
from servers.hosting.service import Service
from servers.schema import FAILURE_KEY, STATUS_URI, Call, Illustrated, Result

log = structlog.get_logger()
Context = ServerRequestContext[Any]


def mcp_server(service: Service) -> Server[Any]:
    calls = {call.tool: call for call in service.tools}

    @asynccontextmanager
    async def lifespan(_: Server[Any]) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await service.close()

    async def list_tools(_: Context, __: mcp.PaginatedRequestParams | None) -> mcp.ListToolsResult:
        return mcp.ListToolsResult(tools=[definition(call) for call in calls.values()])

    async def call_tool(context: Context, params: mcp.CallToolRequestParams) -> mcp.CallToolResult:
        try:
            if params.name not in calls:
                raise SourceError("invalid", f"No such tool. This server has: {', '.join(calls)}.")
            call = _validated(calls[params.name], params.arguments or {})
            async with deadline(call.seconds, context.session.report_progress):
                result = await service.tools[type(call)](call)
            return _answer(result, service.scrub)
        except SourceError as error:
            return _failure(error, service.scrub)
        except Exception as error:
            log.exception("tool_crashed", server=service.role, tool=params.name)
            crash = f"{params.name} crashed ({type(error).__name__}). The server's log has the details."
            return _failure(SourceError("unavailable", crash), service.scrub)

    async def read_resource(_: Context, params: mcp.ReadResourceRequestParams) -> mcp.ReadResourceResult:
        if params.uri != STATUS_URI:
            raise MCPError(code=mcp.INVALID_PARAMS, message="No such resource.")
        try:
            text = service.scrub((await service.status()).to_json())
        except SourceError as error:
            raise MCPError(code=mcp.INTERNAL_ERROR, message=service.scrub(str(error))) from None
        return mcp.ReadResourceResult(contents=[mcp.TextResourceContents(uri=params.uri, text=text)])

    return Server(
        service.role,
        instructions=service.instructions,
        lifespan=lifespan,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_read_resource=read_resource,
    )


def definition(call: type[Call[Any]]) -> mcp.Tool:
    hints = mcp.ToolAnnotations(read_only_hint=not call.writes, destructive_hint=False, idempotent_hint=True)
    return mcp.Tool(name=call.tool, description=call.description(), input_schema=call.input_schema(), annotations=hints)


def _validated(call: type[Call[Any]], arguments: dict[str, Any]) -> Call[Any]:
    try:
        return call.model_validate(arguments)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
        raise SourceError("invalid", f"Wrong arguments for {call.tool}. {faults}.") from None


def _answer(result: Result, scrub: Callable[[str], str]) -> mcp.CallToolResult:
    clean = _scrubbed(result.model_dump(mode="json", exclude_defaults=True), scrub)
    text = json.dumps(clean, ensure_ascii=False, separators=(",", ":"))
    content: list[mcp.ContentBlock] = [mcp.TextContent(text=text)]
    if isinstance(result, Illustrated) and result.image:
        content.append(mcp.ImageContent(data=result.image.base64, mime_type=result.image.media_type))
    return mcp.CallToolResult(content=content)


def _failure(error: SourceError, scrub: Callable[[str], str]) -> mcp.CallToolResult:
    content: list[mcp.ContentBlock] = [mcp.TextContent(text=scrub(str(error)))]
    return mcp.CallToolResult(content=content, is_error=True, _meta={FAILURE_KEY: error.kind})


def _scrubbed(value: Any, scrub: Callable[[str], str]) -> Any:
    match value:
        case str():
            return scrub(value)
        case list():
            return [_scrubbed(item, scrub) for item in value]
        case dict():
            return {key: _scrubbed(item, scrub) for key, item in value.items()}
    return value
