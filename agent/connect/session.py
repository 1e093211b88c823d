"""One life of an MCP client, from connecting to closing.

The SDK must be entered and left by one task, so each session has an owner task, and callers only lend it requests.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any, TypeVar

import anyio
from mcp import Client

from agent.connect.failure import CHECK_SERVER, Fault, diagnose

CONNECT_SECONDS = 120  # a first `uvx` or `npx` downloads the server; calls give up sooner, and it carries on
CLOSE_SECONDS = 2

T = TypeVar("T")
Opener = Callable[["Session"], AbstractAsyncContextManager[Client]]


class _Owner(asyncio.Task[None]):
    """Cancelled without a reason, which a cancel scope always gives, it closes in good order instead.

    A second Ctrl-C cancels every task outright, and that would stop the SDK halfway through ending a child.
    """

    close: Callable[[], None]

    def cancel(self, msg: object = None) -> bool:
        if msg is None:
            self.get_loop().call_soon(self.close)
            return not self.done()
        return super().cancel(msg)


class Session:
    def __init__(self, opener: Opener) -> None:
        self.settled = asyncio.Event()  # it has connected, or never will
        self.last_words: Callable[[], str] = str  # the end of a child's standard error
        self.on_garbage: set[Callable[[], None]] = set()
        self.garbled = False
        self._client: Client | None = None
        self._fault: Fault | None = None
        self._requests: set[asyncio.Task[Any]] = set()
        self._retired = asyncio.Event()
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + CONNECT_SECONDS)
        self.owner = _Owner(self._own(opener))
        self.owner.close = self.close

    @property
    def usable(self) -> bool:
        return not self._retired.is_set()

    async def run(self, request: Callable[[Client], Awaitable[T]]) -> T:
        """Raises Fault."""
        await self.settled.wait()
        if not self._client:
            raise self._fault or _closed()
        # In a task of its own: a cancelled request tells the server so, and waits seconds if the server is hung.
        task = asyncio.ensure_future(request(self._client))
        self._requests.add(task)
        task.add_done_callback(self._forget)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
        if error := (_closed() if task.cancelled() else task.exception()):
            raise self._fault or diagnose(error)
        return task.result()

    def retire(self) -> None:
        """Take no new calls, and close after those in flight."""
        self._retired.set()

    def abort(self, fault: Fault) -> None:
        """Close now, failing the calls in flight."""
        self._fault = self._fault or fault
        self._retired.set()
        self._scope.cancel()

    def close(self) -> None:
        """Close politely if that is quick. Await `owner` to know that a child has gone."""
        self._retired.set()
        self._scope.deadline = anyio.current_time() + (CLOSE_SECONDS if self.settled.is_set() else 0)

    async def notice(self, message: object) -> None:
        """The SDK hands over what it could not parse as an exception."""
        if isinstance(message, Exception):
            self.garbled = True
            for listener in self.on_garbage:
                listener()

    def _forget(self, request: asyncio.Task[Any]) -> None:
        self._requests.discard(request)
        if not request.cancelled():
            request.exception()  # its caller may have gone, and asyncio would log the error as never read

    async def _own(self, opener: Opener) -> None:
        try:
            with self._scope:
                async with opener(self) as client:
                    self._scope.deadline = float("inf")
                    self._client = client
                    self.settled.set()
                    try:
                        await self._retired.wait()
                        while self._requests:
                            await asyncio.wait(self._requests)
                    finally:
                        self._client = None
                    self.close()
        except Exception as error:
            self._fault = self._fault or diagnose(error)
        finally:
            self._retired.set()
            self.settled.set()


def _closed() -> Fault:
    return Fault("the connection closed", CHECK_SERVER)
