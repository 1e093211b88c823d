"""Keeps requests within an upstream's rate limit, as its headers state it, and leaves a fifth of that to others."""

import asyncio
import math
from asyncio import sleep
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from time import monotonic

from servers.common.deadline import WAIT_PREFIX, longest_wait, waiting
from servers.common.errors import SourceError

RESERVED_SHARE = 0.2  # of a quota, for the account's other integrations
REMINDER_SECONDS = 20  # a longer wait is reported again, with the time that is left


@dataclass(frozen=True)
class Quota:
    limit: int  # requests in a window
    remaining: int
    resets_in: float  # seconds

    @classmethod
    def parse(cls, limit: str | None, remaining: str | None, resets_in: str | float | None) -> "Quota | None":
        """None unless all three are numbers."""
        if limit is None or remaining is None or resets_in is None:
            return None
        try:
            quota = cls(int(limit), int(remaining), float(resets_in))
        except ValueError:
            return None
        return quota if math.isfinite(quota.resets_in) else None


class RateBudget:
    """One rate limit, shared by all calls. Requests take turns in the order in which they asked."""

    def __init__(self, service: str, *, at_first: int) -> None:
        """`at_first` is how many requests may be open at once until a reply has stated the quota."""
        self._service = service
        self._allowed = at_first  # in this window, counting the open requests
        self._resets_at = -math.inf
        self._reason = ""
        self._open = 0
        self._queue: deque[object] = deque()
        self._changed = asyncio.Event()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Send one request in this block, and pass on what its reply says before leaving. Raises SourceError."""
        await self._wait_for_turn()
        try:
            yield
        finally:
            self._open -= 1
            self._wake_queue()

    def update(self, quota: Quota | None) -> None:
        if not quota:
            return
        allowed = quota.remaining - int(quota.limit * RESERVED_SHARE)
        if monotonic() >= self._resets_at:
            self._allowed = allowed
            self._resets_at = monotonic() + quota.resets_in
            self._reason = f"the quota of {quota.limit:,} is used up"
            if quota.limit * RESERVED_SHARE >= 1:
                self._reason += ", but for the fifth that is left to other integrations"
        else:
            self._allowed = min(self._allowed, allowed)  # replies can arrive out of order

    def refused(self, seconds: float) -> None:
        """After a 429, no request is sent for this long."""
        until = monotonic() + seconds
        self._resets_at = max(self._resets_at, until) if self._allowed <= 0 else until
        self._allowed = 0
        self._reason = "it refused a request (HTTP 429)"

    async def _wait_for_turn(self) -> None:
        self._queue.append(place := object())
        try:
            while True:
                if self._allowed <= 0 and (seconds := self._resets_at - monotonic()) > 0:
                    await self._wait_for_reset(seconds)
                # After a reset one request goes alone, to learn what others have left of the new window.
                elif self._queue[0] is place and self._open < max(self._allowed, 1):
                    self._open += 1
                    return
                else:
                    async with waiting():  # those ahead may be waiting for another budget's reset
                        await self._changed.wait()
        finally:
            self._queue.remove(place)
            self._wake_queue()

    async def _wait_for_reset(self, seconds: float) -> None:
        wait = f"{math.ceil(seconds)} s for {self._service}'s rate limit to reset"
        if seconds >= longest_wait():
            raise SourceError("unavailable", f"It would take {wait}: {self._reason}. Try again after that.")
        async with waiting(f"{WAIT_PREFIX}{wait}: {self._reason}."):
            await sleep(min(seconds, REMINDER_SECONDS))

    def _wake_queue(self) -> None:
        self._changed.set()
        self._changed.clear()
