"""HTTP to Zendesk and Sentry. This is the only layer that retries them, so retries never multiply."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack

import httpx2

from servers.common.deadline import seconds_left
from servers.common.errors import SourceError
from servers.common.pacing import RateBudget
from servers.common.retry import Transient, requested_wait, retry

REQUEST_SECONDS = 10
MOST_REFUSALS = 10  # of one request. Other users of the quota can empty it several times in a row


def raise_if_transient(response: httpx2.Response) -> None:
    if response.status_code == 429 or response.is_server_error:
        raise Transient(f"HTTP {response.status_code}", requested_wait(response.headers))


async def paced(
    budgets: Sequence[RateBudget],
    send: Callable[[], Awaitable[httpx2.Response]],
    learn: Callable[[httpx2.Response], bool],
) -> httpx2.Response:
    """Send a request when every budget allows it.

    `learn` tells the budgets what a reply says, and returns True if it was a refusal that a budget will wait out.
    """
    for _ in range(MOST_REFUSALS):
        async with AsyncExitStack() as turns:
            for budget in budgets:
                await turns.enter_async_context(budget.turn())
            response = await send()
            if not learn(response):
                return response
        await response.aclose()
    advice = "Find out what else is using up the rate limit, or try again later."
    raise SourceError("unavailable", f"{response.url.host} refused {MOST_REFUSALS} tries (HTTP 429). {advice}")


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
