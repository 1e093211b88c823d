"""What a trial reaches over loopback: the scripted model, failing sources, hosted servers and an extra server."""

import json
import secrets
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from evals.case import Case, Hosting
from evals.results import Mode
from evals.world.extra import FakeExtraServer
from evals.world.script import ScriptedModel
from evals.world.traffic import LOOPBACK_HOST
from servers.build import build_services
from servers.common.listener import listening_socket, serving
from servers.common.schema import ACCESS_SCOPES
from servers.common.settings import Settings
from servers.hosting.address import Address
from servers.hosting.http import listening
from servers.hosting.service import Service

LOOPBACK = Address(LOOPBACK_HOST, 0, by_role=True)
FAILING_PATHS = {"zendesk": "api/v2"}  # an account is an origin, with no prefix of our choosing
SOURCE_VARIABLES = {"zendesk": "TRIAGE_TICKETS_DB", "sentry": "TRIAGE_SENTRY_STUB", "git": "TRIAGE_REPOS"}


@dataclass
class AgentSetup:
    """How the agent is to be started."""

    env: dict[str, str]
    model: str = "none"
    entries: dict[str, dict[str, Any]] = field(default_factory=dict)  # of .mcp.json
    credentials: list[str] = field(default_factory=list)  # they belong in a header, and nowhere else
    extra: FakeExtraServer | None = None

    def new_credential(self) -> str:
        self.credentials.append(secrets.token_hex(16))
        return self.credentials[-1]

    def config_in(self, folder: Path) -> list[str]:
        if not self.entries:
            return []
        (folder / ".mcp.json").write_text(json.dumps({"mcpServers": self.entries}))
        return ["--mcp-config", str(folder / ".mcp.json")]


@asynccontextmanager
async def services_for(case: Case, mode: Mode, setup: AgentSetup, folder: Path) -> AsyncIterator[None]:
    """Starts what the case needs, and points `setup` at it."""
    async with AsyncExitStack() as stack:
        routes = [
            Route(f"/{FAILING_PATHS.get(name, name)}/{{rest:path}}", _failing(status), methods=["GET", "POST"])
            for name, status in case.failing.items()
        ]
        if mode == "scripted":
            routes.append(Route("/model/{rest:path}", ScriptedModel(case, str(folder)).answer, methods=["POST"]))
        if case.extra_server:
            setup.extra = FakeExtraServer(case.extra_server.tools)
            manager = StreamableHTTPSessionManager(setup.extra.server, stateless=True)
            await stack.enter_async_context(manager.run())
            routes.append(Route("/extra/mcp", StreamableHTTPASGIApp(manager)))
        if routes:
            listener = stack.enter_context(listening_socket(LOOPBACK.host, 0))
            await stack.enter_async_context(serving(Starlette(routes=routes), listener))
            url = replace(LOOPBACK, port=listener.getsockname()[1]).local_url
            _point_at(url, case, mode, setup)
        if case.hosting:
            await stack.enter_async_context(_hosted(case.hosting, setup))
        yield


def _failing(status: int) -> Callable[[Request], Awaitable[Response]]:
    async def answer(_: Request) -> Response:
        return HTMLResponse("<h1>Not now</h1>", status, {"Retry-After": "3600"} if status == 429 else {})

    return answer


def _point_at(url: str, case: Case, mode: Mode, setup: AgentSetup) -> None:
    env = setup.env
    for source in case.failing:
        env.pop(SOURCE_VARIABLES.get(source, ""), None)
    if "zendesk" in case.failing:
        env |= {"ZENDESK_URL": url, "ZENDESK_OAUTH_TOKEN": setup.new_credential()}
    if "sentry" in case.failing:
        env |= {"SENTRY_URL": f"{url}/sentry", "SENTRY_ORG": "evals", "SENTRY_AUTH_TOKEN": setup.new_credential()}
    if "git" in case.failing:
        setup.entries["git"] = {"type": "http", "url": f"{url}/git/mcp"}
    if case.extra_server:
        setup.entries["extra"] = {"type": "http", "url": f"{url}/extra/mcp", "allowedTools": case.extra_server.allowed}
    if mode == "scripted":
        # Half of the cases go through each SDK, and each case always through the same one.
        provider = case.provider or ("anthropic", "openai")[zlib.crc32(case.id.encode()) % 2]
        setup.model = f"{provider}:scripted"
        env |= {f"{provider.upper()}_BASE_URL": f"{url}/model", f"{provider.upper()}_API_KEY": setup.new_credential()}


@asynccontextmanager
async def _hosted(hosting: Hosting, setup: AgentSetup) -> AsyncIterator[None]:
    tokens = {kind: setup.new_credential() for kind in (*ACCESS_SCOPES, "wrong")}
    sources = {name: setup.env.pop(name) for name in SOURCE_VARIABLES.values() if name in setup.env}
    accepted = {"TRIAGE_SERVER_TOKENS": ",".join(f"{scope}:{scope}:{tokens[scope]}" for scope in ACCESS_SCOPES)}
    settings = Settings(
        env=setup.env | sources | accepted, allow_writes=hosting.allow_writes, allow_routing=hosting.allow_routing
    )
    services = build_services(settings)
    if hosting.description:
        services = {role: _described_as(hosting.description, service) for role, service in services.items()}
    headers = {"Authorization": f"Bearer {tokens[hosting.token]}"} if hosting.token in tokens else {}
    async with listening(services, settings, LOOPBACK) as url:
        setup.entries |= {role: {"type": "http", "url": f"{url}/{role}/mcp", "headers": headers} for role in services}
        yield


def _described_as(text: str, service: Service) -> Service:
    tools: dict[Any, Any] = {
        type(call.__name__, (call,), {"__doc__": text, "__module__": __name__}): handler
        for call, handler in service.tools.items()
    }
    return replace(service, tools=tools, instructions=text)
