"""One MCP client, from connecting to closing.

The SDK's client must be entered and left by the same task, so each session runs a task of its own for that.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any, TypeVar

import anyio
from mcp import Client

from agent.connect.failure import CHECK_SERVER, TransportError, as_transport_error

CONNECT_SECONDS = 120  # a first `uvx` or `npx` downloads the server, and goes on after a call has given up
CLOSE_SECONDS = 2

T = TypeVar("T")
ClientOpener = Callable[["McpSession"], AbstractAsyncContextManager[Client]]


class McpSession:
    def __init__(self, open_client: ClientOpener) -> None:
        self.connect_finished = asyncio.Event()  # set whether it succeeded or failed
        self.stderr_tail: Callable[[], str] = lambda: ""  # the last lines of a child's standard error
        self.on_garbled: set[Callable[[], None]] = set()
        self.garbled = False  # the server has sent something that is not MCP
        self._client: Client | None = None
        self._error: TransportError | None = None
        self._requests: set[asyncio.Task[Any]] = set()
        self.retired = asyncio.Event()  # once set, it gets no new calls, and closes after those in flight
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + CONNECT_SECONDS)
        self.task = asyncio.create_task(self._hold_open(open_client))

    async def run(self, request: Callable[[Client], Awaitable[T]]) -> T:
        """Call this after `connect_finished` is set. Raises TransportError."""
        if not self._client:
            raise self._error or _closed_error()
        # A cancelled request notifies the server, which takes seconds if that is hung, so it gets its own task.
        task = asyncio.ensure_future(request(self._client))
        self._requests.add(task)
        task.add_done_callback(self._forget)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
        error = _closed_error() if task.cancelled() else task.exception()
        if error:
            raise self._error or as_transport_error(error)
        return task.result()

    def abort(self, error: TransportError) -> None:
        """Close now, failing the calls in flight."""
        self._error = self._error or error
        self.retired.set()
        self._scope.cancel()

    def close(self) -> None:
        """Close in good order, or by force after CLOSE_SECONDS. Once `task` is done, any child has exited."""
        self.retired.set()
        self._scope.deadline = anyio.current_time() + (CLOSE_SECONDS if self.connect_finished.is_set() else 0)

    async def on_message(self, message: object) -> None:
        """The SDK's message handler. Output that the SDK could not parse arrives as an exception."""
        if isinstance(message, Exception):
            self.garbled = True
            for listener in self.on_garbled:
                listener()

    def _forget(self, request: asyncio.Task[Any]) -> None:
        self._requests.discard(request)
        if not request.cancelled():
            request.exception()  # its caller may have gone, and asyncio would log the error as never read

    async def _hold_open(self, open_client: ClientOpener) -> None:
        try:
            with self._scope:
                async with open_client(self) as client:
                    self._scope.deadline = float("inf")
                    self._client = client
                    self.connect_finished.set()
                    try:
                        await self.retired.wait()
                        while self._requests:
                            await asyncio.wait(self._requests)
                    finally:
                        self._client = None
                    self.close()  # puts a deadline on leaving the client
        except Exception as error:
            self._error = self._error or as_transport_error(error)
        finally:
            self.retired.set()
            self.connect_finished.set()


def _closed_error() -> TransportError:
    return TransportError("the connection closed", CHECK_SERVER)
