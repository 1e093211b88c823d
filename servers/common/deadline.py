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
WAIT_PREFIX = "Waiting "  # starts a progress message that is meant for the user

# Takes the seconds so far, a total that is never known, and a message.
ReportProgress = Callable[[float, None, str | None], Awaitable[None]]


@dataclass
class _Watch:
    due: float
    latest: float  # no progress moves `due` past this
    pulse: Callable[[str | None], object]
    pulsed: float


_watch: ContextVar[_Watch | None] = ContextVar("watch", default=None)


def seconds_left() -> float:
    """How long the current call may still wait: 0 once it has ended or been cancelled, so that its threads stop."""
    watch = _watch.get()
    return max(0.0, watch.due - time.monotonic()) if watch else LONGEST_CALL_SECONDS


def longest_wait() -> float:
    """How long the current call may still last, if it keeps reporting progress."""
    watch = _watch.get()
    return max(0.0, watch.latest - time.monotonic()) if watch else LONGEST_CALL_SECONDS


def keep_first_deadline() -> None:
    """For a request whose client hears no progress: a long wait then fails at once, with its reason."""
    if watch := _watch.get():
        watch.latest = watch.due


def still_working() -> None:
    """Say that long work has moved forward, which renews the deadline. Cheap, and safe in asyncio.to_thread."""
    watch = _watch.get()
    if watch and (now := time.monotonic()) - watch.pulsed >= PULSE_SECONDS:
        watch.pulsed = now
        watch.pulse(None)


def stop_if_ended(message: str) -> None:
    """For work in a thread, between its steps: raises once the call has ended, and otherwise renews its deadline."""
    if seconds_left() <= 0:
        raise SourceError("unavailable", message)
    still_working()


@asynccontextmanager
async def waiting(message: str | None = None) -> AsyncIterator[None]:
    """Keeps renewing the deadline during a wait that is known to end. The client is sent `message` at once."""

    async def keep_renewing() -> None:
        while True:
            still_working()
            await asyncio.sleep(PULSE_SECONDS)

    if message and (watch := _watch.get()):
        watch.pulse(message)
    renewing = asyncio.create_task(keep_renewing())
    try:
        yield
    finally:
        renewing.cancel()


@asynccontextmanager
async def holding(lock: asyncio.Lock) -> AsyncIterator[None]:
    """As `async with lock`, but the wait for it renews the deadline: its holder may be waiting out a rate limit."""
    async with waiting():
        await lock.acquire()
    try:
        yield
    finally:
        lock.release()


@asynccontextmanager
async def deadline(seconds: float, tell_client: ReportProgress) -> AsyncIterator[None]:
    loop = asyncio.get_running_loop()
    began = time.monotonic()
    allowed = seconds - HEADROOM_SECONDS
    running = True

    async def renew(message: str | None) -> None:
        if running and not timeout.expired():
            now = time.monotonic()
            watch.due = min(now + allowed, watch.latest)
            timeout.reschedule(loop.time() + watch.due - now)
            await tell_client(now - began, None, message)

    def pulse(message: str | None) -> None:
        if running:
            asyncio.run_coroutine_threadsafe(renew(message), loop)

    watch = _Watch(began + allowed, began + LONGEST_CALL_SECONDS, pulse, began)
    token = _watch.set(watch)
    try:
        async with asyncio.timeout(allowed) as timeout:
            yield
    except TimeoutError:
        waited = time.monotonic() - began
        raise SourceError("unavailable", f"No answer after {waited:.0f} s. Try again later.") from None
    finally:
        running = False
        watch.due = watch.latest = began
        _watch.reset(token)
