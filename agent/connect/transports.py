"""Opens a session's client: to a server in this process, a child process, Streamable HTTP or SSE."""

import os
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, ExitStack, asynccontextmanager, suppress
from subprocess import DEVNULL
from typing import IO, Any, TextIO, cast

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.server import Server
from mcp.types import JSONRPCError
from mcp.types.version import LATEST_MODERN_VERSION
from pydantic import TypeAdapter, ValidationError

from agent.connect.config import ServerEntry, checked_headers
from agent.connect.failure import TransportError, status_error
from agent.connect.interrupts import ctrl_c_deferred
from agent.connect.session import McpSession
from servers.common.errors import ConfigError
from servers.common.text.clean import visible
from servers.common.text.redact import redact
from servers.common.text.strings import shortened
from servers.common.tls import tls_context

HTTP_TRIES = 5
STDIO_TRIES = 3  # each one starts a process
MAX_EVENT_BYTES = 16 * 1024 * 1024  # enough for a result with a screenshot
HELPER_SECONDS = 10
STDERR_BYTES = 64 * 1024
STDERR_LINES = 4
STDERR_LINE_CHARACTERS = 300
SHORTEST_SECRET = 4  # hiding a shorter value would only garble messages

# Calls have deadlines of their own, so only connecting is bounded here: soon enough to leave time for another try.
_TIMEOUT = httpx2.Timeout(None, connect=4)
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=4)


class LocalTransport:
    """To a server in this process, still over MCP."""

    restartable = False  # closing the client closes the server
    max_tries = 1
    seconds = None
    can_renew_token = False
    scrub = staticmethod(redact)

    def __init__(self, name: str, server: Server[Any]) -> None:
        self.name = name
        self.label = f"The {name} server"
        self._server = server

    def open_client(self, session: McpSession) -> Client:
        return Client(self._server, mode=LATEST_MODERN_VERSION, validate_tool_results=False, cache=None)


class EntryTransport:
    """Opens clients for one entry, and keeps that entry's credentials out of messages."""

    restartable = True

    def __init__(self, entry: ServerEntry, env: Mapping[str, str]) -> None:
        self.name = entry.name
        self._spec = spec = entry.spec
        self._env = env
        self._secrets = set(entry.secrets)
        # A URL's path and query stay out of messages, since some services put a key there.
        where = spec.command if spec.type == "stdio" else httpx2.URL(spec.url).netloc.decode()
        self.label = f"The {entry.name} server ({where})"
        self.max_tries = STDIO_TRIES if spec.type == "stdio" else HTTP_TRIES
        self.seconds = spec.timeout / 1000 if spec.timeout else None  # replaces each call's own deadline
        self.can_renew_token = bool(spec.headers_helper)

    def scrub(self, text: str) -> str:
        """Removes the entry's own secrets, then whatever `redact` finds."""
        text = visible(text)
        # Of "Bearer abc", a server may quote the whole or only "abc".
        secrets = {part for secret in self._secrets for part in (secret.strip(), *secret.split()[1:])}
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= SHORTEST_SECRET:
                text = text.replace(secret, "[hidden]")
        return redact(text)

    @asynccontextmanager
    async def open_client(self, session: McpSession) -> AsyncIterator[Client]:
        streams = self._stdio(session) if self._spec.type == "stdio" else self._http(session)
        client = Client(streams, validate_tool_results=False, cache=None, message_handler=session.on_message)
        async with client:
            yield client

    @asynccontextmanager
    async def _stdio(self, session: McpSession) -> AsyncIterator[Any]:
        spec = self._spec
        inherited = {name: self._env[name] for name in DEFAULT_INHERITED_ENV_VARS if name in self._env}
        child = StdioServerParameters(command=spec.command, args=spec.args, env=inherited | spec.env, cwd=spec.cwd)
        # Standard error goes to a file, because a full pipe would block the child.
        with tempfile.TemporaryFile() as stderr, ExitStack() as while_stopping:
            session.stderr_tail = lambda: self._last_lines(stderr)
            try:
                async with stdio_client(child, cast(TextIO, stderr)) as streams:
                    try:
                        yield streams
                    finally:
                        while_stopping.enter_context(ctrl_c_deferred())
            except (OSError, ValueError) as error:  # only from starting: later errors come in an ExceptionGroup
                cause = f"cannot be started: {getattr(error, 'strerror', error)}"
                raise TransportError(cause, "Check the entry's command and cwd, and PATH.", "unavailable") from None
            finally:
                tail = session.stderr_tail()  # read before the file closes
                session.stderr_tail = lambda: tail

    def _last_lines(self, stderr: IO[bytes]) -> str:
        size = stderr.seek(0, os.SEEK_END)
        start = stderr.seek(max(0, size - STDERR_BYTES))
        text = stderr.read().decode(errors="replace")
        whole_lines = text.partition("\n")[2] if start else text
        without_audit = "\n".join(line for line in whole_lines.splitlines() if '"event": "audit"' not in line)
        lines = [line.strip() for line in self.scrub(without_audit).splitlines() if line.strip()]
        return " | ".join(shortened(line, STDERR_LINE_CHARACTERS) for line in lines[-STDERR_LINES:])

    @asynccontextmanager
    async def _http(self, session: McpSession) -> AsyncIterator[Any]:
        spec = self._spec
        headers = spec.headers | await self._helper_headers()

        async def report_status(response: httpx2.Response) -> None:
            if spec.type == "sse":
                if response.is_error:  # the SDK's SSE client would swallow it, and leave the call waiting
                    session.abort(status_error(response))
            elif await _sdk_would_drop_status(response):
                # The SDK drops a status, but passes a RequestError to the caller with its cause.
                raise httpx2.RequestError(f"HTTP {response.status_code}") from status_error(response)

        def http(*_: object, **__: object) -> httpx2.AsyncClient:
            hooks = {"response": [report_status]}
            return httpx2.AsyncClient(
                verify=tls_context(), headers=headers, timeout=_TIMEOUT, limits=_LIMITS, event_hooks=hooks
            )

        async with AsyncExitStack() as stack:
            streams: AbstractAsyncContextManager[Any]
            if spec.type == "sse":
                streams = sse_client(spec.url, httpx_client_factory=http, max_sse_event_size=MAX_EVENT_BYTES)
            else:
                streams = streamable_http_client(
                    spec.url,
                    http_client=await stack.enter_async_context(http()),
                    max_sse_event_size=MAX_EVENT_BYTES,
                    keep_open_on_network_error=True,
                )
            yield await stack.enter_async_context(streams)

    async def _helper_headers(self) -> dict[str, str]:
        """Run afresh for each connection, so that an expired token is renewed."""
        spec = self._spec
        if not spec.headers_helper:
            return {}
        env = {**self._env, "CLAUDE_CODE_MCP_SERVER_NAME": self.name, "CLAUDE_CODE_MCP_SERVER_URL": spec.url}
        output = await _run_helper(spec.headers_helper, env)
        try:
            headers = checked_headers(TypeAdapter(dict[str, str]).validate_json(output))
        except (ValidationError, ConfigError):
            raise _helper_error("did not print a JSON object of headers") from None
        self._secrets.update(headers.values())
        return headers


async def _sdk_would_drop_status(response: httpx2.Response) -> bool:
    """True for an error status that the caller must hear of, and False for one that is part of MCP."""
    if response.request.headers.get("mcp-method") == "server/discover":
        # An older server may answer this version probe with almost any status, and the SDK then falls back.
        return response.status_code in (401, 421, 429, 502, 503, 504)
    if response.status_code in (400, 404) and "json" in response.headers.get("content-type", "").lower():
        with suppress(ValidationError):
            JSONRPCError.model_validate_json(await response.aread())
            return False
    return response.is_error


def _helper_error(cause: str) -> TransportError:
    return TransportError(f"its headersHelper {cause}", "Run that command to see why.", "denied")


async def _run_helper(command: str, env: Mapping[str, str]) -> bytes:
    async with await anyio.open_process(
        command, stdin=DEVNULL, stderr=DEVNULL, env=env, start_new_session=True
    ) as helper:
        try:
            with anyio.fail_after(HELPER_SECONDS):
                assert helper.stdout
                output = b"".join([chunk async for chunk in helper.stdout])
                status = await helper.wait()
        except TimeoutError:
            raise _helper_error(f"did not finish in {HELPER_SECONDS} s") from None
        finally:
            if helper.returncode is None:
                with suppress(ProcessLookupError):
                    if sys.platform == "win32":
                        helper.kill()
                    else:
                        os.killpg(helper.pid, signal.SIGKILL)
    if status:
        raise _helper_error(f"exited with status {status}")
    return output
