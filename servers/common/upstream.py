"""HTTP to Zendesk and Sentry. This is the only layer that retries them, so retries never multiply."""

import time
from asyncio import sleep
from collections.abc import Awaitable, Callable
from contextlib import suppress

import httpx2
import structlog
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_random_exponential

from servers.common.deadline import seconds_left
from servers.common.errors import SourceError
from servers.common.retry import requested_wait

TRIES = 5
REQUEST_SECONDS = 10

log = structlog.get_logger()
_backoff = wait_random_exponential(multiplier=0.25, max=4)


class Transient(Exception):
    """A failure worth another try, after `wait` seconds if the service named a time."""

    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


def raise_if_transient(response: httpx2.Response) -> None:
    if response.status_code == 429 or response.is_server_error:
        raise Transient(f"HTTP {response.status_code}", _requested_wait(response))


def _requested_wait(response: httpx2.Response) -> float | None:
    wait = requested_wait(response.headers)
    if wait is None and response.status_code == 429:
        with suppress(KeyError, ValueError):
            return max(0.0, float(response.headers["x-sentry-rate-limit-reset"]) - time.time())
    return wait


async def with_retries(service: str, attempt: Callable[[], Awaitable[httpx2.Response]]) -> httpx2.Response:
    """Repeat `attempt` on 429, 5xx and dropped connections. Any other response is the caller's to read."""

    def pause(state: RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        asked = error.wait if isinstance(error, Transient) else None
        wait = (asked or 0) + _backoff(state)
        tries = f"{state.attempt_number} {'try' if state.attempt_number == 1 else 'tries'}"
        if asked and asked >= seconds_left():
            advice = f"It asks for a wait of {asked:.0f} s, which is past the deadline: try again after that."
            raise SourceError("unavailable", f"{service} answered {error} after {tries}. {advice}")
        if state.attempt_number >= TRIES or wait >= seconds_left():
            advice = "Check its status and its address, then try again."
            raise SourceError("unavailable", f"{service} failed after {tries} ({error}). {advice}")
        log.warning("retrying", service=service, cause=str(error), attempt=state.attempt_number, wait=round(wait, 2))
        return wait

    async def once() -> httpx2.Response:
        try:
            response = await attempt()
        except (httpx2.LocalProtocolError, httpx2.UnsupportedProtocol):
            advice = "Check its address and credentials for stray characters."
            raise SourceError("invalid", f"A request to {service} could not be written. {advice}") from None
        except (httpx2.TransportError, httpx2.DecodingError) as error:
            raise Transient(type(error).__name__) from error  # the error's own text may quote a header
        try:
            raise_if_transient(response)
        except Transient:
            await response.aclose()
            raise
        return response

    return await AsyncRetrying(retry=retry_if_exception_type(Transient), wait=pause, sleep=sleep)(once)
