"""HTTP to Zendesk and Sentry. This is the only layer that retries them, so retries never multiply."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import httpx2

from servers.common.deadline import seconds_left
from servers.common.errors import SourceError
from servers.common.retry import Transient, requested_wait, retry

REQUEST_SECONDS = 10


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

    advice = "Check its status and its address, then try again."
    return await retry(service, once, seconds_left=seconds_left, advice=advice)
