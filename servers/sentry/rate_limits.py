"""Sentry's rate limits, one for each endpoint. A self-hosted Sentry may state none."""

import re
from collections.abc import Awaitable, Callable
from email.utils import mktime_tz, parsedate_tz
from time import time

import httpx2

from servers.common.pacing import Quota, RateBudget
from servers.common.retry import requested_wait
from servers.common.upstream import paced

AT_FIRST = 4  # within the lowest limit of the endpoints that we use, but for this one:
EVENT_IDS = "eventids/"  # allows one request a second
CLOCK_TOLERANCE = 3  # seconds. The Date header is rounded, so our clock is the better one unless it is far off


class SentryRateLimits:
    def __init__(self) -> None:
        self._budgets: dict[str, RateBudget] = {}

    async def send(self, path: str, send: Callable[[], Awaitable[httpx2.Response]]) -> httpx2.Response:
        """`path` follows the organization's, and its second part, if it has one, is an id."""
        endpoint = re.sub(r"/[^/]+/", "/ID/", path, count=1)
        if endpoint not in self._budgets:
            self._budgets[endpoint] = RateBudget("Sentry", at_first=1 if path.startswith(EVENT_IDS) else AT_FIRST)
        budget = self._budgets[endpoint]

        def learn(response: httpx2.Response) -> bool:
            headers, resets_in = response.headers, _resets_in(response.headers)
            limit, remaining = headers.get("x-sentry-rate-limit-limit"), headers.get("x-sentry-rate-limit-remaining")
            budget.update(Quota.parse(limit, remaining, resets_in))
            wait = requested_wait(headers) or resets_in
            if response.status_code != 429 or not wait:
                return False
            budget.refused(wait)
            return True

        return await paced([budget], send, learn)


def _resets_in(headers: httpx2.Headers) -> float | None:
    reset = headers.get("x-sentry-rate-limit-reset", "")
    if not re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", reset):
        return None
    now = time()
    if (date := parsedate_tz(headers.get("date", ""))) and abs(mktime_tz(date) - now) > CLOCK_TOLERANCE:
        now = mktime_tz(date)
    return max(0.0, float(reset) - now)
