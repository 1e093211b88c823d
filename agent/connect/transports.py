"""Opens a client for a config entry: a child process, Streamable HTTP or SSE."""

import os
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from subprocess import DEVNULL
from typing import IO, Any, TextIO, cast

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS, stdio_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import TypeAdapter, ValidationError

from agent.connect.config import Entry, checked_headers
from agent.connect.failure import Fault, Refused, diagnose
from agent.connect.session import Session
from servers.common.errors import ConfigError
from servers.common.text.clean import visible
from servers.common.text.redact import redact

MAX_EVENT_BYTES = 16 * 1024 * 1024  # a result with a screenshot
HELPER_SECONDS = 10
STDERR_BYTES = 64 * 1024
STDERR_LINES = 4
SHORTEST_SECRET = 4  # hiding a shorter value would only garble messages

# Calls have deadlines of their own, so only connecting is bounded here: soon enough to leave time for another try.
_TIMEOUT = httpx2.Timeout(None, connect=4)
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=4)


class Transport:
    """How to reach one entry's server, and how to speak of it without a credential."""

    def __init__(self, entry: Entry, env: Mapping[str, str]) -> None:
        self._entry = entry
        self._env = env
        self._secrets = set(entry.secrets)

    @property
    def label(self) -> str:
        """The path and the query are left out: some services put a key there."""
        spec = self._entry.spec
        where = spec.command if spec.type == "stdio" else httpx2.URL(spec.url).netloc.decode()
        return f"The {self._entry.name} server ({where})"

    def scrub(self, text: str) -> str:
        text = visible(text)
        # A token is quoted without its scheme as often as with it.
        secrets = {part for secret in self._secrets for part in (secret.strip(), *secret.split()[1:])}
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= SHORTEST_SECRET:
                text = text.replace(secret, "[hidden]")
        return redact(text)

    @asynccontextmanager
    async def open(self, session: Session) -> AsyncIterator[Client]:
        streams = self._stdio(session) if self._entry.spec.type == "stdio" else self._http(session)
        async with Client(streams, validate_tool_results=False, cache=None, message_handler=session.notice) as client:
            yield client

    @asynccontextmanager
    async def _stdio(self, session: Session) -> AsyncIterator[Any]:
        spec = self._entry.spec
        inherited = {name: self._env[name] for name in DEFAULT_INHERITED_ENV_VARS if name in self._env}
        child = StdioServerParameters(command=spec.command, args=spec.args, env=inherited | spec.env, cwd=spec.cwd)
        with tempfile.TemporaryFile() as stderr:  # unlike a pipe, it never fills and blocks the child
            session.last_words = lambda: self._last_lines(stderr)
            try:
                async with stdio_client(child, cast(TextIO, stderr)) as streams:
                    yield streams
            except (OSError, ValueError) as error:  # once the child runs, errors come in groups
                cause = f"cannot be started: {getattr(error, 'strerror', error)}"
                raise Fault(cause, "Check the entry's command and cwd, and PATH.", "unavailable") from None
            finally:
                words = session.last_words()
                session.last_words = lambda: words

    def _last_lines(self, stderr: IO[bytes]) -> str:
        start = stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - STDERR_BYTES))
        text = stderr.read().decode(errors="replace")
        whole_lines = text.partition("\n")[2] if start else text
        said = "\n".join(line for line in whole_lines.splitlines() if '"event": "audit"' not in line)
        lines = [line.strip() for line in self.scrub(said).splitlines() if line.strip()]
        return " | ".join(line[:300] for line in lines[-STDERR_LINES:])

    @asynccontextmanager
    async def _http(self, session: Session) -> AsyncIterator[Any]:
        spec = self._entry.spec
        headers = spec.headers | await self._helper_headers()

        async def keep_status(response: httpx2.Response) -> None:
            if spec.type == "sse":
                if response.is_error:  # the SDK's SSE client would swallow it, and leave the call waiting
                    session.abort(diagnose(Refused(response)))
            elif _is_refusal(response):
                raise Refused(response)

        def http(*_: object, **__: object) -> httpx2.AsyncClient:
            hooks = {"response": [keep_status]}
            return httpx2.AsyncClient(headers=headers, timeout=_TIMEOUT, limits=_LIMITS, event_hooks=hooks)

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
        spec = self._entry.spec
        if not spec.headers_helper:
            return {}
        env = {**self._env, "CLAUDE_CODE_MCP_SERVER_NAME": self._entry.name, "CLAUDE_CODE_MCP_SERVER_URL": spec.url}
        try:
            headers = checked_headers(
                TypeAdapter(dict[str, str]).validate_json(await _output(spec.headers_helper, env))
            )
        except (ValidationError, ConfigError):
            raise _helper_fault("did not print a JSON object of headers") from None
        self._secrets.update(headers.values())
        return headers


def _is_refusal(response: httpx2.Response) -> bool:
    """400 and 404 carry MCP's own errors, and an older server may answer the version probe with almost any status."""
    if response.request.headers.get("mcp-method") == "server/discover":
        return response.status_code in (401, 421, 429, 502, 503, 504)
    return response.is_error and response.status_code not in (400, 404)


def _helper_fault(cause: str) -> Fault:
    return Fault(f"its headersHelper {cause}", "Run that command to see why.", "denied")


async def _output(command: str, env: Mapping[str, str]) -> bytes:
    async with await anyio.open_process(
        command, stdin=DEVNULL, stderr=DEVNULL, env=env, start_new_session=True
    ) as helper:
        try:
            with anyio.fail_after(HELPER_SECONDS):
                assert helper.stdout
                output = b"".join([chunk async for chunk in helper.stdout])
                status = await helper.wait()
        except TimeoutError:
            raise _helper_fault(f"did not finish in {HELPER_SECONDS} s") from None
        finally:
            if helper.returncode is None:
                with suppress(ProcessLookupError):
                    helper.kill() if sys.platform == "win32" else os.killpg(helper.pid, signal.SIGKILL)
    if status:
        raise _helper_fault(f"exited with status {status}")
    return output
