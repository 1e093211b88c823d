"""Gets a request to a server and its reply back, or fails by the deadline. It restarts, reconnects and retries.

Only the transport is retried: a reply that says "failed" is final, because the server has retried its own source.
Every request may be sent twice, which is safe because reads are, and the one write is idempotent.
"""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import structlog
from mcp import Client
from mcp.shared.dispatcher import ProgressFnT
from mcp.types import CallToolResult, TextContent
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_exponential, wait_random

from agent.connect.breaker import Breaker
from agent.connect.failure import CHECK_SERVER, CallFailed, Fault, ToolFailed, failure_kind
from agent.connect.session import Opener, Session
from servers.build import LONGEST_CALL_SECONDS
from servers.common.text.redact import redact

RATE_LIMITED_TRIES = 12  # waiting as told is no sign of a fault, so the deadline is the real limit
GARBLED_SECONDS = 2  # after unreadable output, how long to hope that it was not the reply
LONGEST_MESSAGE = 1500

log = structlog.get_logger()
backoff = wait_exponential(multiplier=0.3, max=3) + wait_random(0, 0.3)  # five tries span a restart of 4.5 s

T = TypeVar("T")
Request = Callable[[Client, ProgressFnT], Awaitable[T]]


@dataclass
class _Errand:
    """One request, through all its tries."""

    seconds: float
    timeout: asyncio.Timeout
    began: float
    tries: int = 0
    session: Session | None = None
    fault: Fault | None = None
    renewed_token: bool = False

    def seconds_left(self) -> float:
        return (self.timeout.when() or 0) - asyncio.get_running_loop().time()

    async def renew(self, progress: float, total: float | None, message: str | None) -> None:
        allowed = min(self.seconds, self.began + max(self.seconds, LONGEST_CALL_SECONDS) - time.monotonic())
        _reschedule(self.timeout, allowed)


class Link:
    """An async context manager. It connects on first use or on `warm`, and leaves no child process behind."""

    def __init__(
        self,
        name: str,
        opener: Opener,
        *,
        label: str,
        tries: int,
        scrub: Callable[[str], str] = redact,
        seconds: float | None = None,
        renews_token: bool = False,
        restartable: bool = True,
    ) -> None:
        self.name = name
        self.scrub = scrub
        self._opener = opener
        self._label = label
        self._tries = tries
        self._seconds = seconds
        self._renews_token = renews_token
        self._restartable = restartable
        self._sessions: list[Session] = []
        self._breaker = Breaker(rounds=2)
        self._closed = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
        interrupted = None
        while owners := [session.owner for session in self._sessions if not session.owner.done()]:
            try:
                await asyncio.wait(owners)
            except asyncio.CancelledError as cancelled:  # closing takes seconds at most, and must not be cut short
                interrupted = cancelled
        if interrupted:
            raise interrupted

    def close(self) -> None:
        """Begin closing, so that several links can close side by side."""
        if not self._closed:
            self._closed = True
            for session in self._sessions:
                session.close()

    def warm(self) -> Session:
        if self._closed:
            raise self.failure(Fault("it has been closed", "", "unavailable"))
        if not self._sessions or (self._restartable and not self._sessions[-1].usable):
            self._sessions = [session for session in self._sessions if not session.owner.done()]
            self._sessions.append(Session(self._opener))
        return self._sessions[-1]

    async def call_tool(self, tool: str, arguments: dict[str, Any], seconds: float) -> CallToolResult:
        """Raises CallFailed, also when the tool reports a failure."""
        # A lone surrogate cannot be sent, and trying would end the connection for every call.
        encoded = json.dumps(arguments, ensure_ascii=False, separators=(",", ":")).encode(errors="replace").decode()
        sendable = json.loads(encoded)
        began, outcome = time.monotonic(), "cancelled"
        try:
            reply = await self.send(lambda client, renew: client.call_tool(tool, sendable, None, renew), seconds)
            if reply.is_error:
                said = self.one_line(text_of(reply)) or f"{tool} failed, and the server gave no reason."
                raise ToolFailed(self.name, failure_kind(reply.meta), said)
            outcome = "ok"
            return reply
        except CallFailed as failure:
            outcome = failure.kind
            raise
        finally:
            took = round(time.monotonic() - began, 4)
            log.debug("tool_call", server=self.name, tool=tool, arguments=encoded, outcome=outcome, seconds=took)

    async def send(self, request: Request[T], seconds: float) -> T:
        """Raises CallFailed. `seconds` covers connecting and every try, and starts again at each sign of progress."""
        self._breaker.check()
        seconds = self._seconds or seconds
        errand = _Errand(seconds, asyncio.timeout(seconds), time.monotonic())
        retrying = AsyncRetrying(retry=retry_if_exception(lambda error: self._worth_retrying(error, errand)))
        retrying.wait = lambda state: self._pause(state, errand)
        try:
            async with errand.timeout:
                reply: T = await retrying(self._try, request, errand)
        except TimeoutError:
            fault = self._timed_out(errand)
        except Fault as error:
            fault = error
        else:
            self._breaker.answered()
            return reply
        failure = self.failure(fault, errand.tries, errand.session.last_words() if errand.session else "")
        if self._restartable and not fault.kind and not (fault.rate_limited and fault.wait):
            self._breaker.failed(failure, errand.began)
        raise failure

    def failure(self, fault: Fault, tries: int = 1, last_words: str = "") -> CallFailed:
        if not fault.advice:
            return CallFailed(self.name, fault.kind or "unavailable", self.one_line(str(fault)))
        count = f"{tries} {'try' if tries == 1 else 'tries'}"
        message = self.one_line(f"{self._label} failed after {count} ({str(fault).rstrip('.')}). {fault.advice}")
        stderr = f" Its standard error ended: {last_words}" if last_words else ""
        return CallFailed(self.name, fault.kind or "unavailable", message + stderr)

    def one_line(self, text: str) -> str:
        """A server's words, fit to show. Only so much is read that a secret cut in half lies far beyond the end."""
        return " ".join(self.scrub(text[: 100 * LONGEST_MESSAGE]).split())[:LONGEST_MESSAGE]

    async def _try(self, request: Request[T], errand: _Errand) -> T:
        errand.tries += 1
        errand.session = session = self.warm()
        patience = asyncio.timeout(None)

        def lose_patience() -> None:
            if patience.when() is None:
                _reschedule(patience, GARBLED_SECONDS)

        try:
            async with patience:
                await session.settled.wait()
                if errand.tries == 1:  # once only: a server that merely prints may also be slow
                    session.on_garbage.add(lose_patience)
                return await session.run(lambda client: request(client, errand.renew))
        except TimeoutError:
            errand.fault = Fault("a malformed reply", CHECK_SERVER)
        except Fault as fault:
            errand.fault = fault
            if self._restartable and not fault.rate_limited and (not fault.kind or fault.status == 401):
                session.retire()
        finally:
            session.on_garbage.discard(lose_patience)
        raise errand.fault

    def _worth_retrying(self, error: BaseException, errand: _Errand) -> bool:
        if not isinstance(error, Fault):
            return False
        if error.status == 401 and self._renews_token and not errand.renewed_token:
            errand.renewed_token = True
            return True
        if error.rate_limited and error.wait:
            return errand.tries < RATE_LIMITED_TRIES
        return not error.kind and not self._breaker.tripped and errand.tries < self._tries

    def _pause(self, state: RetryCallState, errand: _Errand) -> float:
        fault = errand.fault
        assert fault
        wait = fault.wait + wait_random(0, 0.3)(state) if fault.wait else backoff(state)
        if wait >= errand.seconds_left():
            if fault.wait:
                fault.advice = f"It asks for a wait of {fault.wait:.0f} s, which is past the deadline: try again then."
            raise fault
        log.warning(
            "retrying", server=self.name, cause=self.one_line(str(fault)), attempt=errand.tries, wait=round(wait, 2)
        )
        return wait

    def _timed_out(self, errand: _Errand) -> Fault:
        session = errand.session
        cause = f"no answer in {time.monotonic() - errand.began:.0f} s"
        if session and session.garbled:
            cause += ", only output that is not MCP"
        elif errand.fault:
            cause += f"; before that, {errand.fault}"
        if self._restartable and session and session.settled.is_set() and self._breaker.answered_at < errand.began:
            session.retire()  # it has answered nobody, so it is hung
        return Fault(cause, CHECK_SERVER)


def text_of(reply: CallToolResult) -> str:
    return "".join(block.text for block in reply.content if isinstance(block, TextContent))


def _reschedule(timeout: asyncio.Timeout, seconds: float) -> None:
    with suppress(RuntimeError):  # news can arrive after its call has ended
        timeout.reschedule(asyncio.get_running_loop().time() + seconds)
