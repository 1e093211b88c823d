"""Sentry's web API, cloud or self-hosted. The token goes to the configured address alone."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2

from servers.common.concurrency import together
from servers.common.deadline import keep_first_deadline, waiting
from servers.common.errors import SourceError
from servers.common.text.sentry_refs import SentryOrganization
from servers.common.tls import tls_context
from servers.common.upstream import REQUEST_SECONDS, with_retries
from servers.sentry.matching import plain_type
from servers.sentry.rate_limits import SentryRateLimits
from servers.sentry.records import MALFORMED_JSON_ERRORS, NEVER, EventRecord, IssueRecord, read_event, read_issue
from servers.sentry.source import IssueSearch

T = TypeVar("T")

PAGE_SIZE = 100  # Sentry's largest
MOST_PAGES = 3
MOST_OPEN_REQUESTS = 8  # Sentry also limits how many requests are open
PERIOD = "90d"  # as long as Sentry keeps events
SEARCH_SECONDS = 30  # about when Sentry itself gives up on a query
ALL_PROJECTS = -1
PROJECTS_SECONDS = 600
UNUSED_EVENT_ID = "00000000000040008000000000000000"


class _OneProjectOnly(Exception):
    """Some plans, and older self-hosted releases, refuse to search several projects at once."""


class SentryApi:
    def __init__(self, url: str, organization: str, token: str) -> None:
        self.home: SentryOrganization | None = SentryOrganization.of(httpx2.URL(url).host, organization)
        self._url = url
        self._organization = organization
        self._token = token
        self._open_requests = asyncio.Semaphore(MOST_OPEN_REQUESTS)
        self._rate_limits = SentryRateLimits()
        self._organization_exists = False
        self._projects: list[str] = []  # to search one by one, where Sentry will not search them together
        self._projects_expire = 0.0

    @cached_property
    def _client(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            base_url=f"{self._url}/api/0/organizations/{quote(self._organization, safe='')}/",
            headers={"Authorization": f"Bearer {self._token}"},
            timeout=REQUEST_SECONDS,
            verify=tls_context(),
        )

    async def issue(self, issue_id: str) -> IssueRecord | None:
        return await self._look_up(read_issue, "issues", issue_id)

    async def issue_id(self, short_id: str) -> str | None:
        return await self._look_up(lambda found: str(found["groupId"]), "shortids", short_id.upper())

    async def event(self, event_id: str) -> EventRecord | None:
        def read(found: Any) -> EventRecord:
            return read_event(found["event"] | {"groupID": found.get("groupId")})

        return await self._look_up(read, "eventids", event_id)

    async def latest_event(self, issue_id: str) -> EventRecord | None:
        return await self._look_up(read_event, "issues", issue_id, "events", "latest")

    async def search(self, search: IssueSearch) -> list[IssueRecord]:
        # The query is always sent: without one, Sentry hides the issues that are already fixed.
        params = {"query": _query(search), "limit": PAGE_SIZE, "statsPeriod": PERIOD, "sort": "date"}
        if time.monotonic() >= self._projects_expire:
            try:
                return await self._pages("issues/", params | {"project": ALL_PROJECTS}, read_issue)
            except _OneProjectOnly:
                self._projects = await self._pages("projects/", {}, lambda project: str(project["id"]))
                self._projects_expire = time.monotonic() + PROJECTS_SECONDS
        lists = await together(*(self._pages("issues/", params | {"project": id}, read_issue) for id in self._projects))
        found = [record for records in lists for record in records]
        return sorted(found, key=lambda record: record.issue.last_seen or NEVER, reverse=True)

    async def check(self) -> str:
        keep_first_deadline()
        await self._check_organization()
        await self.event(UNUSED_EVENT_ID)  # needs org:read, which searching does not
        return f"organization {self._organization} at {self._url}"

    async def close(self) -> None:
        if client := vars(self).pop("_client", None):
            await client.aclose()

    async def _check_organization(self) -> None:
        with suppress(_OneProjectOnly):  # only an organization that exists can say so
            await self._page("issues/", {"query": "", "limit": 1, "project": ALL_PROJECTS}, read_issue)
        self._organization_exists = True

    async def _pages(self, path: str, params: dict[str, Any], read: Callable[[Any], T]) -> list[T]:
        found: list[T] = []
        for _ in range(MOST_PAGES):
            page, response = await self._page(path, params, read)
            found += page
            following = response.links.get("next", {})
            if following.get("results") != "true":
                break
            params = params | {"cursor": following.get("cursor", "")}  # never its URL, which may name another host
        return found

    async def _page(
        self, path: str, params: dict[str, Any], read: Callable[[Any], T]
    ) -> tuple[list[T], httpx2.Response]:
        response = await self._get(path, params)
        if response.status_code == 404:
            missing = f"Sentry at {self._url} has no organization {self._organization}."
            raise SourceError("denied", f"{missing} Check SENTRY_ORG and SENTRY_URL.")
        if response.status_code == 400 and "multi project" in response.text:
            raise _OneProjectOnly
        return self._read(response, lambda page: list(map(read, page))), response

    async def _look_up(self, read: Callable[[Any], T], *path: str) -> T | None:
        """None if Sentry has nothing at this path."""
        response = await self._get("".join(f"{quote(part, safe='')}/" for part in path))
        if response.status_code != 404:
            return self._read(response, read)
        if not self._organization_exists:
            await self._check_organization()  # a wrong one answers 404 too, and must not pass for "no such issue"
        return None

    async def _get(self, path: str, params: dict[str, Any] | None = None) -> httpx2.Response:
        async def send() -> httpx2.Response:
            async with self._open_requests:
                if params and "statsPeriod" in params:  # only a search has a period
                    return await self._send_search(path, params)
                return await self._client.get(path, params=params)

        return await with_retries("Sentry", lambda: self._rate_limits.send(path, send))

    async def _send_search(self, path: str, params: dict[str, Any]) -> httpx2.Response:
        """A large organization's search is slow. One that runs out of time is not repeated, which would add load."""
        timeout = httpx2.Timeout(REQUEST_SECONDS, read=SEARCH_SECONDS)
        try:
            async with waiting():
                return await self._client.get(path, params=params, timeout=timeout)
        except httpx2.ReadTimeout:
            cause = f"Sentry did not finish a search in {SEARCH_SECONDS} s."
            raise SourceError("unavailable", f"{cause} Check its status, then try again.") from None

    def _read(self, response: httpx2.Response, read: Callable[[Any], T]) -> T:
        status = response.status_code
        if status == 401:
            raise SourceError("denied", "Sentry refused the token (HTTP 401). Set SENTRY_AUTH_TOKEN to a current one.")
        if status == 403:
            advice = f"Give SENTRY_AUTH_TOKEN the scopes event:read and org:read in {self._organization}."
            raise SourceError("denied", f"Sentry denied the request (HTTP 403). {advice}")
        advice = "Check that SENTRY_URL is the organization's own address, such as https://us.sentry.io."
        if not response.is_success:
            raise SourceError("unavailable", f"Sentry answered HTTP {status}. {advice}")
        try:
            result = read(response.json())
        except MALFORMED_JSON_ERRORS:
            raise SourceError("unavailable", f"The answer is not in the form of Sentry's API. {advice}") from None
        self._organization_exists = True
        return result


def _query(search: IssueSearch) -> str:
    """Built from the fields alone, so that no text of a ticket becomes a filter."""
    terms = [f"is:{search.status}"] if search.status else []
    if name := plain_type(search.type):
        # Some SDKs keep the namespace in the type (.NET, PHP, Ruby) and others drop it (Python, Java).
        terms.append(f"error.type:{'' if name == search.type else '*'}{name}")
    if search.text:
        terms.append('"' + re.sub(r'["\\*]', " ", search.text) + '"')
    return " ".join(terms)
