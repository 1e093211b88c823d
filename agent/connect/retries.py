"""When a request is tried again, after what wait, and until what deadline.

Only transport errors are retried. A tool's own error is final, because the server has already retried its source.
Sending a request twice is safe: every tool either only reads or is idempotent.
"""

import asyncio
import time
from contextlib import suppress
from http import HTTPStatus

from tenacity import RetryCallState, wait_exponential, wait_random

from agent.connect.failure import TransportError
from agent.connect.session import McpSession
from agent.connect.transports import EntryTransport, LocalTransport
from servers.common.deadline import LONGEST_CALL_SECONDS

RATE_LIMITED_TRIES = 12  # a server that asks for a wait is working, so it gets more tries

_jitter = wait_random(0, 0.3)
backoff = wait_exponential(multiplier=0.3, max=3) + _jitter  # five tries span a restart of 4.5 s


class RequestAttempts:
    """The state of one request across its tries."""

    def __init__(self, seconds: float, transport: LocalTransport | EntryTransport) -> None:
        self._seconds = transport.seconds or seconds
        self.began = time.monotonic()
        self.deadline = asyncio.timeout(self._seconds)
        self.count = 0
        self.session: McpSession | None = None  # of the latest try
        self.error: TransportError | None = None  # of the latest try that failed
        self._max_tries = transport.max_tries
        self._can_renew_token = transport.can_renew_token

    async def on_progress(self, progress: float, total: float | None, message: str | None) -> None:
        """Start the deadline again, within the limit on a call's whole length."""
        latest_end = self.began + max(self._seconds, LONGEST_CALL_SECONDS)
        expire_in(self.deadline, min(self._seconds, latest_end - time.monotonic()))

    def should_retry(self, error: BaseException, *, server_is_down: bool) -> bool:
        if not isinstance(error, TransportError):
            return False
        if error.status == HTTPStatus.UNAUTHORIZED and self._can_renew_token:
            self._can_renew_token = False  # once is enough to replace an expired token
            return True
        if error.rate_limited and error.wait:
            return self.count < RATE_LIMITED_TRIES
        return error.transient and not server_is_down and self.count < self._max_tries

    def next_wait(self, state: RetryCallState) -> float:
        """Raises the last error if the wait would pass the deadline."""
        error = self.error
        assert error
        wait = error.wait + _jitter(state) if error.wait else backoff(state)
        seconds_left = (self.deadline.when() or 0) - asyncio.get_running_loop().time()
        if wait < seconds_left:
            return wait
        if error.wait:
            error.advice = f"It asks for a wait of {error.wait:.0f} s, which is past the deadline: try again then."
        raise error


def expire_in(timeout: asyncio.Timeout, seconds: float) -> None:
    with suppress(RuntimeError):  # a server's message can arrive after its call has ended
        timeout.reschedule(asyncio.get_running_loop().time() + seconds)
