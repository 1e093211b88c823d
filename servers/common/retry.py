"""The retry policy for outside services: Zendesk, Sentry and a model's API."""

import math
import time
from asyncio import sleep
from collections.abc import Awaitable, Callable, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar

import structlog
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_random_exponential

from servers.common.errors import SourceError

TRIES = 5

T = TypeVar("T")
log = structlog.get_logger()


class Transient(Exception):
    """A failure worth another try, after `wait` seconds if the service named a time."""

    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


async def retry(
    service: str,
    attempt: Callable[[], Awaitable[T]],
    *,
    seconds_left: Callable[[], float],
    advice: str,
    first_wait: float = 0.25,
) -> T:
    """Repeat `attempt` while it raises Transient. Raises SourceError when the tries or the time run out."""
    backoff = wait_random_exponential(multiplier=first_wait)

    def pause(state: RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        assert isinstance(error, Transient)
        tries = state.attempt_number
        failed = f"{service} failed after {tries} {'try' if tries == 1 else 'tries'} ({error})."
        if error.wait and error.wait >= seconds_left():
            too_long = f"It asks for a wait of {error.wait:.0f} s, which is past the deadline: try again after that."
            raise SourceError("unavailable", f"{failed} {too_long}")
        wait = (error.wait or 0) + backoff(state)
        if tries >= TRIES or wait >= seconds_left():
            raise SourceError("unavailable", f"{failed} {advice}")
        log.warning("retrying", service=service, cause=str(error), attempt=tries, wait=round(wait, 2))
        return wait

    return await AsyncRetrying(retry=retry_if_exception_type(Transient), wait=pause, sleep=sleep)(attempt)


def requested_wait(headers: Mapping[str, str]) -> float | None:
    """Seconds, from a Retry-After header that holds either seconds or a date."""
    value = headers.get("retry-after", "")
    try:
        seconds = mktime_tz(date) - time.time() if (date := parsedate_tz(value)) else float(value)
    except (ValueError, OverflowError):
        return None
    return max(0.0, seconds) if math.isfinite(seconds) else None
