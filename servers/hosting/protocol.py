"""Serves Services over MCP. Every call is authorised, validated, bounded in time, redacted and audited here."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import lru_cache, partial
from typing import Any, TypeVar

import anyio
import mcp.types as mcp
import structlog
from mcp.server import Server
from mcp.server.caching import CacheHint
from mcp.server.context import CallNext, HandlerResult
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError

from servers.common.deadline import deadline
from servers.common.errors import SourceError
from servers.common.schema import FAILURE_KEY, STATUS_URI, Call, Illustrated, Result, Status
from servers.common.text.strings import map_strings
from servers.hosting.audit import AUDITED_METHODS, Audit
from servers.hosting.caller import Caller, Context, visit_of
from servers.hosting.prompt import get_prompt, list_prompts
from servers.hosting.service import Service
from servers.zendesk.schema import AddInternalNote, GetTicket, SearchTickets

MAX_ARGUMENT_CHARACTERS = 250_000  # four times the longest report that the agent sends
SHORT_TEXT = 200
STATUS_SECONDS = 12
CLOSE_SECONDS = 5
TICKET_URI = "triage://tickets/"
JSON = "application/json"

# Lists change only with a deployment. They are private because the tools depend on the caller's scope.
_STABLE = CacheHint(ttl_ms=300_000, scope="private")
_SURROGATE = re.compile("[\ud800-\udfff]")

log = structlog.get_logger()
T = TypeVar("T", bound=Result)


def mcp_server(*services: Service, audit: Audit | None = None) -> Server[Any]:
    """One MCP server with the tools of all these services."""
    offer = _Offer(services)
    server: Server[Any] = Server(
        offer.name,
        instructions="\n\n".join(service.instructions for service in services),
        lifespan=offer.lifespan,
        cache_hints=dict.fromkeys(
            ("server/discover", "tools/list", "prompts/list", "resources/templates/list"), _STABLE
        ),
        get_tool_input_schema=lambda _: None,  # no argument travels in a header, so the SDK need not list tools
        on_list_tools=offer.list_tools,
        on_call_tool=offer.call_tool,
        on_list_resources=offer.list_resources,
        on_list_resource_templates=offer.list_resource_templates,
        on_read_resource=offer.read_resource,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )
    server.middleware = [partial(offer.audited, audit)] if audit else []
    return server


def definition(call: type[Call[Any]]) -> mcp.Tool:
    hints = mcp.ToolAnnotations(
        read_only_hint=not call.writes,
        destructive_hint=False,
        idempotent_hint=True,
        open_world_hint=True,  # results hold text that outsiders wrote
    )
    return mcp.Tool(name=call.tool, description=call.description(), input_schema=call.input_schema(), annotations=hints)


def may_call(caller: Caller, call: type[Call[Any]]) -> bool:
    return caller.may_write or not call.writes


class _Offer:
    def __init__(self, services: tuple[Service, ...]) -> None:
        self.name = services[0].role if len(services) == 1 else "triage"
        self._services = services
        self._scrubs = {service.role: _remembering(service.scrub) for service in services}
        self._tools = {call.tool: (call, service) for service in services for call in service.tools}

    @asynccontextmanager
    async def lifespan(self, _: Server[Any]) -> AsyncIterator[None]:
        try:
            yield
        finally:
            with anyio.move_on_after(CLOSE_SECONDS, shield=True):  # also when cancelled, or a git process would be left
                await asyncio.gather(*(service.close() for service in self._services))

    async def list_tools(self, context: Context, _: mcp.PaginatedRequestParams | None) -> mcp.ListToolsResult:
        return mcp.ListToolsResult(tools=[definition(call) for call in self._calls_for(visit_of(context).caller)])

    async def call_tool(self, context: Context, params: mcp.CallToolRequestParams) -> mcp.CallToolResult:
        try:
            result, text = await self._call(context, params.name, params.arguments or {})
        except SourceError as error:
            said = mcp.TextContent(text=_scrubbed(str(error), self._scrub))
            return mcp.CallToolResult(content=[said], is_error=True, _meta={FAILURE_KEY: error.kind})
        content: list[mcp.ContentBlock] = [mcp.TextContent(text=text)]
        if isinstance(result, Illustrated) and result.image:
            content.append(mcp.ImageContent(data=result.image.base64, mime_type=result.image.media_type))
        return mcp.CallToolResult(content=content)

    async def list_resources(self, context: Context, __: mcp.PaginatedRequestParams | None) -> mcp.ListResourcesResult:
        about = "Whether this server reaches its source"
        resources = [mcp.Resource(uri=STATUS_URI, name="status", description=about, mime_type=JSON)]
        if SearchTickets.tool in self._tools:
            try:
                _, text = await self._call(context, SearchTickets.tool, {"query": "status:open", "limit": 20})
            except SourceError as error:
                raise self._protocol_error(error) from None
            resources += [
                mcp.Resource(uri=f"{TICKET_URI}{hit['id']}", name=f"#{hit['id']} {hit['subject']}", mime_type=JSON)
                for hit in json.loads(text).get("tickets", [])
            ]
        return mcp.ListResourcesResult(resources=resources)

    async def list_resource_templates(
        self, _: Context, __: mcp.PaginatedRequestParams | None
    ) -> mcp.ListResourceTemplatesResult:
        ticket = mcp.ResourceTemplate(
            uri_template=f"{TICKET_URI}{{ticket_id}}",
            name="ticket",
            description="A ticket with its cleaned, redacted thread",
            mime_type=JSON,
        )
        return mcp.ListResourceTemplatesResult(resource_templates=[ticket] if GetTicket.tool in self._tools else [])

    async def read_resource(self, context: Context, params: mcp.ReadResourceRequestParams) -> mcp.ReadResourceResult:
        try:
            if params.uri == STATUS_URI:
                _, text = await _answer(context, "status", self._status, STATUS_SECONDS, self._scrub)
            elif params.uri.startswith(TICKET_URI) and GetTicket.tool in self._tools:
                _, text = await self._call(context, GetTicket.tool, {"ticket_id": params.uri.removeprefix(TICKET_URI)})
            else:
                raise SourceError("not_found", "No such resource.")
        except SourceError as error:
            raise self._protocol_error(error) from None
        return mcp.ReadResourceResult(contents=[mcp.TextResourceContents(uri=params.uri, text=text, mime_type=JSON)])

    async def audited(self, audit: Audit, context: Context, call_next: CallNext) -> HandlerResult:
        if context.method not in (*AUDITED_METHODS, "resources/list"):
            return await call_next(context)
        visit, began, outcome = visit_of(context), time.monotonic(), "cancelled"
        params = {"name": context.method} if context.method == "resources/list" else context.params
        try:
            result = await call_next(context)
            outcome = result.get("_meta", {}).get(FAILURE_KEY, "ok") if isinstance(result, dict) else "ok"
            return result
        except Exception as error:
            data = error.data if isinstance(error, MCPError) else None
            outcome = data.get(FAILURE_KEY, "malformed") if isinstance(data, dict) else "malformed"
            raise
        finally:
            visit.audited = True
            caller = visit.caller.name
            audit.record(
                caller=caller, server=self.name, params=params, outcome=outcome, began=began, scrub=self._scrub
            )

    def _calls_for(self, caller: Caller) -> list[type[Call[Any]]]:
        return [call for call, _ in self._tools.values() if may_call(caller, call)]

    async def _call(self, context: Context, name: str, arguments: dict[str, Any]) -> tuple[Result, str]:
        caller = visit_of(context).caller
        if name not in self._tools:
            if name == AddInternalNote.tool and GetTicket.tool in self._tools:
                raise SourceError("denied", "This server does not allow writes. Start it with --allow-writes.")
            offered = ", ".join(call.tool for call in self._calls_for(caller))
            raise SourceError("invalid", f"No such tool. This server has: {offered}.")
        kind, service = self._tools[name]
        if not may_call(caller, kind):
            advice = "Use a token with the write scope."
            raise SourceError("denied", f"The token of {caller.name} may only read, and {name} writes. {advice}")
        call = _validated(kind, arguments)
        return await _answer(
            context, name, partial(service.tools[kind], call), call.seconds, self._scrubs[service.role]
        )

    async def _status(self) -> Status:
        statuses = await asyncio.gather(*(service.status() for service in self._services))
        return Status(detail="; ".join(status.detail for status in statuses))

    def _scrub(self, text: str) -> str:
        for service in self._services:
            text = service.scrub(text)
        return text

    def _protocol_error(self, error: SourceError) -> MCPError:
        code = mcp.INVALID_PARAMS if error.kind in ("not_found", "invalid") else mcp.INTERNAL_ERROR
        return MCPError(code=code, message=_scrubbed(str(error), self._scrub), data={FAILURE_KEY: error.kind})


def _remembering(scrub: Callable[[str], str]) -> Callable[[str], str]:
    """Most strings of a result are paths, names and reasons that the last result had too."""
    remembered = lru_cache(maxsize=4096)(scrub)
    return lambda text: remembered(text) if len(text) <= SHORT_TEXT else scrub(text)


def _validated(call: type[Call[Any]], arguments: dict[str, Any]) -> Call[Any]:
    size = _characters(arguments)
    if size > MAX_ARGUMENT_CHARACTERS:
        limit = f"the limit is {MAX_ARGUMENT_CHARACTERS:,}. Send only the part that matters."
        raise SourceError("invalid", f"The arguments for {call.tool} hold {size:,} characters; {limit}")
    try:
        return call.model_validate(_scrubbed(arguments, str))
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc'])):.80}: {fault['msg']}" for fault in error.errors()[:5])
        raise SourceError("invalid", f"Wrong arguments for {call.tool}. {faults}.") from None


def _characters(value: Any) -> int:
    match value:
        case str():
            return len(value) or 1
        case list():
            return sum(map(_characters, value)) or 1
        case dict():
            return sum(map(len, value)) + sum(map(_characters, value.values())) or 1
    return 1


async def _answer(
    context: Context, name: str, work: Callable[[], Awaitable[T]], seconds: float, scrub: Callable[[str], str]
) -> tuple[T, str]:
    """The result of some work, and its redacted JSON. Raises SourceError, and nothing else."""
    try:
        async with deadline(seconds, context.session.report_progress):
            result = await work()
        clean = _scrubbed(result.model_dump(mode="json", exclude_defaults=True), scrub)
        return result, json.dumps(clean, ensure_ascii=False, separators=(",", ":"))
    except SourceError:
        raise
    except Exception as error:
        log.exception("tool_crashed", tool=name)
        crash = f"{name} crashed ({type(error).__name__}). The server's log has the details."
        raise SourceError("unavailable", crash) from None


def _scrubbed(value: Any, scrub: Callable[[str], str]) -> Any:
    """Lone surrogates go too: no transport, database or command line can carry one."""
    return map_strings(
        value, lambda text: scrub(text if text.isascii() else _SURROGATE.sub("\ufffd", text)), keys=False
    )
