"""Calls to one server, wherever it runs. A call returns by its deadline, or raises CallFailed and nothing else."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any, TypeVar

import structlog
from mcp import Client
from mcp.server import Server
from mcp.shared.dispatcher import ProgressFnT
from mcp.types import CallToolResult, ImageContent, TextContent, TextResourceContents
from pydantic import ValidationError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception

from agent.connect.breaker import CircuitBreaker
from agent.connect.failure import CHECK_SERVER, CallFailed, ToolFailed, TransportError, failure_kind
from agent.connect.retries import RequestAttempts, expire_in
from agent.connect.session import McpSession
from agent.connect.transports import EntryTransport, LocalTransport
from servers.common.deadline import WAIT_PREFIX
from servers.common.schema import STATUS_URI, Call, Illustrated, Image, R, Status
from servers.common.text.strings import encodable, map_strings, shortened

STATUS_SECONDS = 13
GARBLED_SECONDS = 2  # after unreadable output, how long to wait for a reply before asking again
WAIT_LOG_SECONDS = 10
MAX_RESULT_CHARACTERS = 2_000_000  # our servers cap results far below this
MAX_MESSAGE_CHARACTERS = 1500

log = structlog.get_logger()

T = TypeVar("T")
McpRequest = Callable[[Client, ProgressFnT], Awaitable[T]]


class Connection:
    """Connects on first use, and replaces a session that has died or hung. Use it inside `closing`."""

    def __init__(self, transport: LocalTransport | EntryTransport) -> None:
        self.name = transport.name
        self.transport = transport
        self._sessions: list[McpSession] = []  # the last is current; the others are still closing
        self._breaker = CircuitBreaker(self.name)
        self._closed = False
        self._next_wait_log = 0.0

    def session(self) -> McpSession:
        """The current session, started now if there is none that takes calls."""
        if self._closed:
            raise CallFailed(self.name, "unavailable", f"The connection to the {self.name} server has been closed.")
        if not self._sessions or (self.transport.restartable and self._sessions[-1].retired.is_set()):
            self._sessions = [session for session in self._sessions if not session.task.done()]
            self._sessions.append(McpSession(self.transport.open_client))
        return self._sessions[-1]

    def begin_closing(self) -> list[asyncio.Task[None]]:
        """Returns the tasks that end once the sessions have closed."""
        self._closed = True
        for session in self._sessions:
            session.close()
        return [session.task for session in self._sessions]

    async def call(self, call: Call[R]) -> R:
        """A typed call to one of our own servers."""
        try:
            reply = await self.call_tool(call.tool, call.model_dump(mode="json", exclude_defaults=True), call.seconds)
        except ToolFailed as failure:
            if failure.names_kind:
                raise
            raise self._wrong_server(f"refused {call.tool} ({failure})") from None
        result = self._parse(call.result_type(), _text_of(reply), call.tool)
        if isinstance(result, Illustrated):
            images = (block for block in reply.content if isinstance(block, ImageContent))
            result.image = next((Image(media_type=image.mime_type, base64=image.data) for image in images), None)
        return result

    async def status(self) -> Status:
        reply = await self.send(lambda client, _: client.read_resource(STATUS_URI), STATUS_SECONDS)
        text = "".join(part.text for part in reply.contents if isinstance(part, TextResourceContents))
        return self._parse(Status, text, "the status request")

    async def call_tool(self, tool: str, arguments: dict[str, Any], seconds: float) -> CallToolResult:
        """An untyped call to any server. Raises ToolFailed if the tool reports an error."""
        arguments = map_strings(arguments, encodable)  # a lone surrogate would end the session for every call
        began, outcome = time.monotonic(), "cancelled"
        try:
            reply = await self.send(
                lambda client, on_progress: client.call_tool(tool, arguments, None, on_progress), seconds, tool
            )
            if reply.is_error:
                message = self._one_line(_text_of(reply)) or f"{tool} failed, and the server gave no reason."
                raise ToolFailed(self.name, failure_kind(reply.meta), message)
        except CallFailed as failure:
            outcome = failure.kind
            if isinstance(failure, ToolFailed) and failure.kind == "unavailable":
                self._breaker.record_failure(failure, began, tool)
            elif isinstance(failure, ToolFailed):
                self._breaker.record_answer(tool)
            raise
        else:
            outcome = "ok"
            self._breaker.record_answer(tool)
            return reply
        finally:
            took = round(time.monotonic() - began, 4)
            encoded = json.dumps(arguments, ensure_ascii=False, separators=(",", ":"))
            log.debug("tool_call", server=self.name, tool=tool, arguments=encoded, outcome=outcome, seconds=took)

    async def send(self, request: McpRequest[T], seconds: float, tool: str | None = None) -> T:
        """Any request. `seconds` covers connecting and every try, and starts again when the server reports progress."""
        self._breaker.check(tool)
        attempts = RequestAttempts(seconds, self.transport)

        def log_retry(state: RetryCallState) -> None:
            cause, wait = self._one_line(str(attempts.error)), round(state.upcoming_sleep, 2)
            log.warning("retrying", server=self.name, cause=cause, attempt=attempts.count, wait=wait)

        retry = retry_if_exception(lambda error: attempts.should_retry(error, server_is_down=self._breaker.is_down()))
        retrying = AsyncRetrying(retry=retry, wait=attempts.next_wait, before_sleep=log_retry)
        try:
            async with attempts.deadline:
                reply: T = await retrying(self._try_once, request, attempts)
        except TimeoutError:
            error = self._timed_out(attempts)
        except TransportError as final:
            error = final
        else:
            self._breaker.record_answer()
            return reply
        failure = CallFailed(self.name, error.kind or "unavailable", self._describe(error, attempts))
        asked_to_wait = error.rate_limited and error.wait
        if self.transport.restartable and error.transient and not asked_to_wait:
            self._breaker.record_failure(failure, attempts.began)
        raise failure

    async def _try_once(self, request: McpRequest[T], attempts: RequestAttempts) -> T:
        attempts.count += 1
        attempts.session = session = self.session()
        garbled_timeout = asyncio.timeout(None)

        def start_garbled_timeout() -> None:
            if garbled_timeout.when() is None:
                expire_in(garbled_timeout, GARBLED_SECONDS)

        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            await attempts.on_progress(progress, total, message)
            if message and message.startswith(WAIT_PREFIX):
                self._log_wait(message)

        try:
            async with garbled_timeout:
                await session.connect_finished.wait()
                if attempts.count == 1:  # later tries wait in full: the server may just be slow, and print stray lines
                    session.on_garbled.add(start_garbled_timeout)
                return await session.run(lambda client: request(client, on_progress))
        except TimeoutError:
            attempts.error = TransportError("a malformed reply", CHECK_SERVER)
        except TransportError as error:
            attempts.error = error
            broken = error.transient and not error.rate_limited
            if self.transport.restartable and (broken or error.status == HTTPStatus.UNAUTHORIZED):
                session.retired.set()  # a new session also gets a new token
        finally:
            session.on_garbled.discard(start_garbled_timeout)
        raise attempts.error

    def _log_wait(self, message: str) -> None:
        """Every call that is held up reports the same wait, and the user needs to hear of it once."""
        if time.monotonic() >= self._next_wait_log:
            self._next_wait_log = time.monotonic() + WAIT_LOG_SECONDS
            log.warning("waiting", server=self.name, message=self._one_line(message))

    def _timed_out(self, attempts: RequestAttempts) -> TransportError:
        """Also retires the session if it is hung: connected, but answering no call."""
        session = attempts.session
        cause = f"no answer in {time.monotonic() - attempts.began:.0f} s"
        if session and session.garbled:
            cause += ", only output that is not MCP"
        elif attempts.error:
            cause += f"; before that, {attempts.error}"
        silent = not self._breaker.server_answered_since(attempts.began)
        if self.transport.restartable and silent and session and session.connect_finished.is_set():
            session.retired.set()
        return TransportError(cause, CHECK_SERVER)

    def _describe(self, error: TransportError, attempts: RequestAttempts) -> str:
        if not error.advice:  # one of our servers wrote the whole message
            return self._one_line(str(error))
        tries = "1 try" if attempts.count == 1 else f"{attempts.count} tries"
        cause = str(error).rstrip(".")
        message = self._one_line(f"{self.transport.label} failed after {tries} ({cause}). {error.advice}")
        if attempts.session and (stderr := attempts.session.stderr_tail()):
            message += f" Its standard error ended: {stderr}"
        return message

    def _one_line(self, text: str) -> str:
        """A server's words, safe to show."""
        # The first cut bounds the scrubbing. It can split a secret, so it lies far beyond what is shown.
        scrubbed = self.transport.scrub(shortened(text, 100 * MAX_MESSAGE_CHARACTERS))
        return shortened(" ".join(scrubbed.split()), MAX_MESSAGE_CHARACTERS)

    def _parse(self, result_type: type[R], text: str, request: str) -> R:
        problem = "too long"
        if len(text) <= MAX_RESULT_CHARACTERS:
            try:
                return result_type.model_validate_json(text)
            except ValidationError as error:
                first = error.errors()[0]
                field = ".".join(map(str, first["loc"]))
                problem = f"{field}: {first['msg']}" if field else first["msg"]
        raise self._wrong_server(f"sent a malformed reply to {request} ({self._one_line(problem)})")

    def _wrong_server(self, what_it_did: str) -> CallFailed:
        """It is another release, or someone else's server that was too slow to be recognised at the start."""
        advice = f"It must be this release's `python -m servers {self.name}`. If it is another, rename its entry."
        return CallFailed(self.name, "unavailable", f"The {self.name} server {what_it_did}. {advice}")


def _text_of(reply: CallToolResult) -> str:
    return "".join(block.text for block in reply.content if isinstance(block, TextContent))


@asynccontextmanager
async def closing(connections: Sequence[Connection]) -> AsyncIterator[None]:
    """On exit, closes the connections side by side. No child process outlives the block, even if it is cancelled."""
    try:
        yield
    finally:
        tasks = [task for connection in connections for task in connection.begin_closing()]
        cancellation = None
        while not all(task.done() for task in tasks):
            try:
                await asyncio.wait(tasks)
            except asyncio.CancelledError as cancelled:  # closing takes a few seconds at most, so finish it first
                cancellation = cancelled
        if cancellation:
            raise cancellation


@asynccontextmanager
async def in_process(name: str, server: Server[Any]) -> AsyncIterator[Connection]:
    connection = Connection(LocalTransport(name, server))
    async with closing([connection]):
        await connection.session().connect_finished.wait()
        yield connection
