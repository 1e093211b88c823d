"""Serves Services over MCP. Every call is authorised, validated, bounded in time, redacted and audited here."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import anyio
import mcp.types as mcp
from mcp.server import Server
from mcp.server.caching import CacheHint
from mcp.server.context import CallNext, HandlerResult
from mcp.shared.exceptions import MCPError

from servers.common.errors import SourceError
from servers.common.schema import FAILURE_KEY, STATUS_URI, Call, Illustrated, Result, Status
from servers.hosting.audit import AUDITED_KEY, AUDITED_METHODS, AuditLog
from servers.hosting.caller import Caller, RequestContext, caller_of
from servers.hosting.calls import cached_scrub, run_redacted, scrubbed, validated
from servers.hosting.service import PromptTemplate, Service

STATUS_SECONDS = 12
CLOSE_SECONDS = 5
JSON = "application/json"

# Lists change only with a deployment. They are private because the tools depend on the caller's scope.
_LIST_CACHE_HINT = CacheHint(ttl_ms=300_000, scope="private")


def mcp_server(*services: Service, audit: AuditLog | None = None) -> Server[Any]:
    """One MCP server with the tools of all these services."""
    handlers = _Handlers(services)
    server: Server[Any] = Server(
        handlers.name,
        instructions="\n\n".join(service.instructions for service in services),
        lifespan=handlers.lifespan,
        cache_hints=dict.fromkeys(
            ("server/discover", "tools/list", "prompts/list", "resources/templates/list"), _LIST_CACHE_HINT
        ),
        get_tool_input_schema=lambda _: None,  # no argument travels in a header, so the SDK need not list tools
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_resource_templates,
        on_read_resource=handlers.read_resource,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
    )
    if audit:
        server.middleware.append(partial(handlers.audited, audit))
    return server


def _tool_definition(call: type[Call[Any]]) -> mcp.Tool:
    hints = mcp.ToolAnnotations(
        read_only_hint=call.scope == "read",
        destructive_hint=False,
        idempotent_hint=True,
        open_world_hint=True,  # results hold text that outsiders wrote
    )
    return mcp.Tool(name=call.tool, description=call.description(), input_schema=call.input_schema(), annotations=hints)


def _prompt_definition(prompt: PromptTemplate) -> mcp.Prompt:
    arguments = [
        mcp.PromptArgument(name=name, description=about, required=True) for name, about in prompt.arguments.items()
    ]
    return mcp.Prompt(name=prompt.name, description=prompt.description, arguments=arguments)


def may_call(caller: Caller, call: type[Call[Any]]) -> bool:
    return call.scope in caller.scopes


class _Handlers:
    """Answers each MCP method from what the services declare."""

    def __init__(self, services: tuple[Service, ...]) -> None:
        self.name = services[0].role if len(services) == 1 else "triage"
        self._services = services
        self._scrubs = {service.role: cached_scrub(service.scrub) for service in services}
        self._tools = {call.tool: (call, service) for service in services for call in service.tools}
        self._disabled_tools = {name: why for service in services for name, why in service.disabled_tools.items()}
        self._resources = [resource for service in services for resource in service.resources]
        self._prompts = {prompt.name: prompt for service in services for prompt in service.prompts}

    @asynccontextmanager
    async def lifespan(self, _: Server[Any]) -> AsyncIterator[None]:
        try:
            yield
        finally:
            with anyio.move_on_after(CLOSE_SECONDS, shield=True):  # shielded, so no child process is left
                await asyncio.gather(*(service.close() for service in self._services))

    async def list_tools(self, context: RequestContext, _: mcp.PaginatedRequestParams | None) -> mcp.ListToolsResult:
        return mcp.ListToolsResult(tools=[_tool_definition(call) for call in self._calls_for(caller_of(context))])

    async def call_tool(self, context: RequestContext, params: mcp.CallToolRequestParams) -> mcp.CallToolResult:
        try:
            result, text = await self._call(context, params.name, params.arguments or {})
        except SourceError as error:
            message = mcp.TextContent(text=scrubbed(str(error), self._scrub))
            return mcp.CallToolResult(content=[message], is_error=True, _meta={FAILURE_KEY: error.kind})
        content: list[mcp.ContentBlock] = [mcp.TextContent(text=text)]
        if isinstance(result, Illustrated) and result.image:
            content.append(mcp.ImageContent(data=result.image.base64, mime_type=result.image.media_type))
        return mcp.CallToolResult(content=content)

    async def list_resources(
        self, context: RequestContext, __: mcp.PaginatedRequestParams | None
    ) -> mcp.ListResourcesResult:
        about = "Whether this server reaches its source"
        resources = [mcp.Resource(uri=STATUS_URI, name="status", description=about, mime_type=JSON)]
        for family in self._resources:
            if family.listing.tool not in self._tools:
                continue
            try:
                _, text = await self._call(context, family.listing.tool, family.listing.model_dump(exclude_unset=True))
            except SourceError as error:
                raise self._protocol_error(error) from None
            for value, title in family.titles(json.loads(text)).items():
                resources.append(mcp.Resource(uri=family.uri_prefix + value, name=title, mime_type=JSON))
        return mcp.ListResourcesResult(resources=resources)

    async def list_resource_templates(
        self, _: RequestContext, __: mcp.PaginatedRequestParams | None
    ) -> mcp.ListResourceTemplatesResult:
        templates = [
            mcp.ResourceTemplate(
                uri_template=family.uri_prefix + "{" + family.argument + "}",
                name=family.name,
                description=family.description,
                mime_type=JSON,
            )
            for family in self._resources
        ]
        return mcp.ListResourceTemplatesResult(resource_templates=templates)

    async def read_resource(
        self, context: RequestContext, params: mcp.ReadResourceRequestParams
    ) -> mcp.ReadResourceResult:
        family = next((each for each in self._resources if params.uri.startswith(each.uri_prefix)), None)
        try:
            if params.uri == STATUS_URI:
                _, text = await run_redacted(context, "status", self._status, STATUS_SECONDS, self._scrub)
            elif family:
                arguments = {family.argument: params.uri.removeprefix(family.uri_prefix)}
                _, text = await self._call(context, family.tool.tool, arguments)
            else:
                raise SourceError("not_found", "No such resource.")
        except SourceError as error:
            raise self._protocol_error(error) from None
        return mcp.ReadResourceResult(contents=[mcp.TextResourceContents(uri=params.uri, text=text, mime_type=JSON)])

    async def list_prompts(self, _: RequestContext, __: mcp.PaginatedRequestParams | None) -> mcp.ListPromptsResult:
        return mcp.ListPromptsResult(prompts=[_prompt_definition(prompt) for prompt in self._prompts.values()])

    async def get_prompt(self, _: RequestContext, params: mcp.GetPromptRequestParams) -> mcp.GetPromptResult:
        if not (prompt := self._prompts.get(params.name)):
            raise MCPError(mcp.INVALID_PARAMS, f"No such prompt. This server has: {', '.join(self._prompts)}.")
        try:
            text = prompt.render(params.arguments or {})
        except SourceError as error:
            raise self._protocol_error(error) from None
        message = mcp.PromptMessage(role="user", content=mcp.TextContent(text=text))
        return mcp.GetPromptResult(description=prompt.description, messages=[message])

    async def audited(self, audit: AuditLog, context: RequestContext, call_next: CallNext) -> HandlerResult:
        """Middleware that writes one audit line for each request that can read or change a source."""
        if context.method not in (*AUDITED_METHODS, "resources/list"):
            return await call_next(context)
        caller = caller_of(context).name
        began = time.monotonic()
        outcome = "cancelled"  # stays so only if call_next neither returns nor fails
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
            if context.request is not None:
                context.request.scope[AUDITED_KEY] = True
            audit.record(
                caller=caller, server=self.name, params=params, outcome=outcome, began=began, scrub=self._scrub
            )

    def _calls_for(self, caller: Caller) -> list[type[Call[Any]]]:
        return [call for call, _ in self._tools.values() if may_call(caller, call)]

    async def _call(self, context: RequestContext, name: str, arguments: dict[str, Any]) -> tuple[Result, str]:
        """A tool's result, and its redacted JSON. Raises SourceError."""
        caller = caller_of(context)
        if name in self._disabled_tools:
            raise SourceError("denied", self._disabled_tools[name])
        if name not in self._tools:
            offered = ", ".join(call.tool for call in self._calls_for(caller))
            raise SourceError("invalid", f"No such tool. This server has: {offered}.")
        call_type, service = self._tools[name]
        if not may_call(caller, call_type):
            limit = "may only read" if list(caller.scopes) == ["read"] else "may not set fields"
            advice = f"Use a token with the {call_type.scope} scope."
            raise SourceError("denied", f"The token of {caller.name} {limit}, and {name} writes. {advice}")
        call = validated(call_type, arguments)
        work = partial(service.tools[call_type], call)
        return await run_redacted(context, name, work, call.seconds, self._scrubs[service.role])

    async def _status(self) -> Status:
        statuses = await asyncio.gather(*(service.status() for service in self._services))
        groups = {number: name for status in statuses for number, name in status.groups.items()}
        return Status(detail="; ".join(status.detail for status in statuses), groups=groups)

    def _scrub(self, text: str) -> str:
        for service in self._services:
            text = service.scrub(text)
        return text

    def _protocol_error(self, error: SourceError) -> MCPError:
        code = mcp.INVALID_PARAMS if error.kind in ("not_found", "invalid") else mcp.INTERNAL_ERROR
        return MCPError(code=code, message=scrubbed(str(error), self._scrub), data={FAILURE_KEY: error.kind})
