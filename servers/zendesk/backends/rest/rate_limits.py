"""Zendesk's rate limits: one for the account, and a lower one for some endpoints, such as ticket updates."""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable

import httpx2

from servers.common.pacing import Quota, RateBudget
from servers.common.retry import requested_wait
from servers.common.upstream import paced

WINDOW_SECONDS = 60  # where a reply names no reset
SHORTEST_RESET = 1  # resets are stated in whole seconds, so 0 means some part of one
AT_FIRST = 32  # requests that may go before a reply has stated the limit


class ZendeskRateLimits:
    def __init__(self) -> None:
        self._account = RateBudget("Zendesk", at_first=AT_FIRST)
        self._endpoints: dict[str, RateBudget] = defaultdict(lambda: RateBudget("Zendesk", at_first=AT_FIRST))

    async def send(self, request: httpx2.Request, send: Callable[[], Awaitable[httpx2.Response]]) -> httpx2.Response:
        endpoint = self._endpoints[_endpoint_name(request)]

        def learn(response: httpx2.Response) -> bool:
            account_quota = _account_quota(response.headers)
            self._account.update(account_quota)
            endpoint.update(_endpoint_quota(response.headers))
            if response.status_code != 429:
                return False
            is_account_spent = not account_quota or account_quota.remaining <= 0
            wait = requested_wait(response.headers)
            if wait is None and account_quota and is_account_spent:
                wait = account_quota.resets_in
            if not wait:
                return False
            (self._account if is_account_spent else endpoint).refused(wait)
            return True

        return await paced([endpoint, self._account], send, learn)


def _endpoint_name(request: httpx2.Request) -> str:
    """One of a small set, whatever the request's ids."""
    path = request.url.path
    return f"{request.method} {re.sub(r'[0-9]+', '', path)}" if path.startswith("/api/") else "download"


def _account_quota(headers: httpx2.Headers) -> Quota | None:
    return _quota(
        headers.get("ratelimit-limit") or headers.get("x-rate-limit"),
        headers.get("ratelimit-remaining") or headers.get("x-rate-limit-remaining"),
        headers.get("ratelimit-reset"),
    )


def _endpoint_quota(headers: httpx2.Headers) -> Quota | None:
    """From a header such as `zendesk-ratelimit-tickets-update: total=100; remaining=99; resets=41`."""
    quotas = []
    for name, value in headers.items():
        if name.startswith("zendesk-ratelimit-"):
            stated = dict(re.findall(r"(\w+)=([\d.]+)", value))
            quotas.append(_quota(stated.get("total"), stated.get("remaining"), stated.get("resets")))
    return min(filter(None, quotas), key=lambda quota: quota.remaining, default=None)


def _quota(limit: str | None, remaining: str | None, resets_in: str | None) -> Quota | None:
    return Quota.parse(limit, remaining, SHORTEST_RESET if resets_in == "0" else resets_in or WINDOW_SECONDS)
