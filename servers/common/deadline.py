"""Every tool call ends: it fails after a stretch with no progress, and in any case after LONGEST_CALL_SECONDS."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from servers.common.errors import SourceError

LONGEST_CALL_SECONDS = 600  # ample for a first index or a huge bundle
HEADROOM_SECONDS = 1  # the server gives up first, so that the client hears why
PULSE_SECONDS = 1


@dataclass
class _Watch:
    due: float
    pulse: Callable[[], object]
    pulsed: float


_watch: ContextVar[_Watch | None] = ContextVar("watch", default=None)


def seconds_left() -> float:
    """How long the current call may still wait: 0 once it has ended or been cancelled, so that its threads stop."""
    watch = _watch.get()
    return max(0.0, watch.due - time.monotonic()) if watch else LONGEST_CALL_SECONDS


def still_working() -> None:
    """Say that long work has moved forward, which renews the deadline. Cheap, and safe in asyncio.to_thread."""
    watch = _watch.get()
    if watch and (now := time.monotonic()) - watch.pulsed >= PULSE_SECONDS:
        watch.pulsed = now
        watch.pulse()


@asynccontextmanager
async def waiting() -> AsyncIterator[None]:
    """Keeps renewing the deadline during a wait that is known to end, such as for a turn."""

    async def keep_renewing() -> None:
        while True:
            still_working()
            await asyncio.sleep(PULSE_SECONDS)

    renewing = asyncio.create_task(keep_renewing())
    try:
        yield
    finally:
        renewing.cancel()


@asynccontextmanager
async def deadline(seconds: float, tell_client: Callable[[float], Awaitable[None]]) -> AsyncIterator[None]:
    loop = asyncio.get_running_loop()
    began = time.monotonic()
    allowed = seconds - HEADROOM_SECONDS
    running = True

    async def renew() -> None:
        if running and not timeout.expired():
            now = time.monotonic()
            watch.due = min(now + allowed, began + LONGEST_CALL_SECONDS)
            timeout.reschedule(loop.time() + watch.due - now)
            await tell_client(now - began)

    def pulse() -> None:
        if running:
            asyncio.run_coroutine_threadsafe(renew(), loop)

    watch = _Watch(began + allowed, pulse, began)
    token = _watch.set(watch)
    try:
        async with asyncio.timeout(allowed) as timeout:
            yield
    except TimeoutError:
        waited = time.monotonic() - began
        raise SourceError("unavailable", f"No answer after {waited:.0f} s. Try again later.") from None
    finally:
        running = False
        watch.due = began
        _watch.reset(token)
