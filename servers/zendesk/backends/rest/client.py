"""HTTP to one Zendesk account. Credentials are sent only to the account's exact origin."""

import asyncio
import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property
from typing import Any, BinaryIO

import httpx2

from servers.common.deadline import still_working
from servers.common.errors import FailureKind, SourceError
from servers.common.tls import tls_context
from servers.common.upstream import REQUEST_SECONDS, raise_if_transient, with_retries
from servers.zendesk.backends.interface import UnreadableAttachment
from servers.zendesk.backends.rest.account import ZendeskAccount
from servers.zendesk.backends.rest.rate_limits import ZendeskRateLimits

TOKEN_SECONDS = 1800
RENEW_AFTER = 0.9  # of a token's life
CONNECTIONS = 32
MOST_REDIRECTS = 5

_HEADERS = {"Accept": "application/json", "Accept-Encoding": "gzip", "User-Agent": "ticket-triage-agent"}
_KINDS: dict[int, FailureKind] = {401: "denied", 403: "denied", 404: "not_found", 409: "conflict"}
_NEVER = datetime.min.replace(tzinfo=UTC)
_ATTACHMENT_PATH = re.compile(r"/attachments/token/[\w-]+/?", re.ASCII)

Json = dict[str, Any]


class _GrantRateLimited(Exception):
    """Its reply stands in for that of the request that needed the token, so that the wait is shared."""

    def __init__(self, response: httpx2.Response) -> None:
        self.response = response


class ZendeskClient:
    def __init__(self, account: ZendeskAccount) -> None:
        self.account = account
        self._rate_limits = ZendeskRateLimits()
        self.clock = _NEVER  # Zendesk's own time at its latest reply, so never later than its time now
        self._header = account.header
        self._expires = 0.0
        self._token_lock = asyncio.Lock()

    @cached_property
    def _http(self) -> httpx2.AsyncClient:
        timeout = httpx2.Timeout(REQUEST_SECONDS, pool=None)
        limits = httpx2.Limits(max_connections=CONNECTIONS, max_keepalive_connections=CONNECTIONS)
        return httpx2.AsyncClient(verify=tls_context(), timeout=timeout, limits=limits)

    async def close(self) -> None:
        if http := self.__dict__.pop("_http", None):
            await http.aclose()

    async def get(self, path: str, params: Mapping[str, str | int] | None = None) -> Json:
        return self.read(await with_retries("Zendesk", lambda: self.send("GET", path, params=params)))

    async def send(
        self, method: str, path: str, *, params: Mapping[str, str | int] | None = None, json: Json | None = None
    ) -> httpx2.Response:
        """One try of a request to the API."""
        url = self.account.origin.copy_with(path=f"/api/v2/{path}.json")
        response = await self._send_authorized(httpx2.Request(method, url, params=params, json=json, headers=_HEADERS))
        self._note_time(response)
        return response

    def read(self, response: httpx2.Response) -> Json:
        """The body of a reply that succeeded. Raises SourceError."""
        body = _body(response)
        if response.is_success and body:
            return body
        status, account = response.status_code, self.account
        if status < 400:
            advice = "Check ZENDESK_SUBDOMAIN or ZENDESK_URL."
            raise SourceError("unavailable", f"{account.host} did not answer as Zendesk does (HTTP {status}). {advice}")
        advice = {
            401: f"Check {account.variables}.",
            403: "Use an agent who can see this, and a token with the scope read (and tickets:write to post).",
            404: "Check ZENDESK_SUBDOMAIN or ZENDESK_URL.",
        }.get(status, "Correct the request.")
        cause = ": ".join(filter(None, (f"HTTP {status}", self._without_secrets(explanation(body))[:200])))
        raise SourceError(_KINDS.get(status, "invalid"), f"Zendesk refused the request ({cause}). {advice}")

    async def download(self, address: str, file: BinaryIO, limit: int) -> None:
        """Stream an attachment into `file`. Raises UnreadableAttachment, or SourceError if another try might work."""
        try:
            await self._download(address, file, limit)
        except SourceError as error:
            # A brand's host may want a sign-in, and gets no credentials from us. So ask the account's own host.
            url = self.account.origin.join(address)
            if error.kind != "denied" or self.account.owns(url) or not _ATTACHMENT_PATH.fullmatch(url.path):
                raise
            await self._download(url.raw_path.decode(), file, limit)

    async def _download(self, address: str, file: BinaryIO, limit: int) -> None:
        async def attempt() -> httpx2.Response:
            response = await self._follow_redirects(address)
            try:
                if response.is_success:
                    await _save(response, file, limit)
            finally:
                await response.aclose()
            return response

        response = await with_retries("Zendesk", attempt)
        if response.status_code in (404, 410):
            raise UnreadableAttachment("no longer in Zendesk")
        if not response.is_success:
            advice = f"Check that the user of {self.account.variables} can open it."
            raise SourceError("denied", f"An attachment's download was refused (HTTP {response.status_code}). {advice}")

    async def _follow_redirects(self, address: str) -> httpx2.Response:
        url, trusted = self.account.origin, True
        for _ in range(MOST_REDIRECTS + 1):
            try:
                url = url.join(address)
            except httpx2.InvalidURL:
                raise UnreadableAttachment("its address is malformed") from None
            if url.scheme not in ("https", self.account.origin.scheme):
                raise UnreadableAttachment("its address is not https")
            # After a redirect through another host, send no credentials: that host could point at any account page.
            trusted = trusted and self.account.owns(url)
            # Not built by the client, which would add the cookies that Zendesk has set.
            request = httpx2.Request("GET", url, headers={"User-Agent": _HEADERS["User-Agent"]})
            response = await (self._send_authorized if trusted else self._http.send)(request, stream=True)
            if not response.has_redirect_location:
                return response
            await response.aclose()
            address = response.headers["location"]
            is_zendesk = self.account.owns(url) or _ATTACHMENT_PATH.fullmatch(url.path)
            if is_zendesk and "/access/" in address.partition("?")[0]:
                raise SourceError(
                    "denied", f"Zendesk wants a sign-in for an attachment. Check {self.account.variables}."
                )
        raise UnreadableAttachment("its address redirects without end")

    async def _send_authorized(self, request: httpx2.Request, *, stream: bool = False) -> httpx2.Response:
        return await self._rate_limits.send(request, lambda: self._send_with_token(request, stream))

    async def _send_with_token(self, request: httpx2.Request, stream: bool) -> httpx2.Response:
        """After a 401, an OAuth client gets a new token and sends the request once more."""
        try:
            request.headers["Authorization"] = used = await self._authorization()
            response = await self._http.send(request, stream=stream)
            if response.status_code == 401 and self.account.client_id:
                await response.aclose()
                request.headers["Authorization"] = await self._authorization(rejected=used)
                response = await self._http.send(request, stream=stream)
        except _GrantRateLimited as refusal:
            return refusal.response
        return response

    async def _authorization(self, rejected: str | None = None) -> str:
        if self.account.header:
            return self.account.header
        async with self._token_lock:  # so that requests made together share one new token
            if not self._header or self._header == rejected or time.monotonic() >= self._expires:
                self._header = await self._request_token()
            return self._header

    async def _request_token(self) -> str:
        """Makes one attempt. After a transient failure, the request that needed the token is retried as a whole."""
        account = self.account
        grant = {
            "grant_type": "client_credentials",
            "client_id": account.client_id,
            "client_secret": account.secret,
            "scope": account.scope,
            "expires_in": TOKEN_SECONDS,
        }
        url = account.origin.copy_with(path="/oauth/tokens")
        response = await self._http.send(httpx2.Request("POST", url, json=grant, headers=_HEADERS))
        self._note_time(response)
        if response.status_code == 429:
            raise _GrantRateLimited(response)
        raise_if_transient(response)
        body = _body(response)
        if not response.is_success or "access_token" not in body:
            cause = self._without_secrets(str(body.get("error") or f"HTTP {response.status_code}"))[:80]
            advice = f"Check {account.variables}, and that the client is confidential and allows `{account.scope}`."
            raise SourceError("denied", f"{account.host} granted no token ({cause}). {advice}")
        self._expires = time.monotonic() + RENEW_AFTER * float(body.get("expires_in") or TOKEN_SECONDS)
        return f"Bearer {body['access_token']}"

    def _note_time(self, response: httpx2.Response) -> None:
        if date := parsedate_tz(response.headers.get("date", "")):
            self.clock = datetime.fromtimestamp(mktime_tz(date), UTC)

    def _without_secrets(self, text: str) -> str:
        for secret in filter(None, (self.account.secret, (self._header or "").partition(" ")[2])):
            text = text.replace(secret, "[secret]")
        return " ".join(text.split())


def explanation(body: Json) -> str:
    """What an error's body says, in any of Zendesk's shapes."""

    def sentences(value: Any) -> list[str]:
        if isinstance(value, dict):
            fields = [value[key] for key in ("details", "errors", "error_description", "description") if value.get(key)]
            fields = fields or [value[key] for key in ("message", "detail", "title", "error") if value.get(key)]
            return sentences(fields[0] if fields else list(value.values()))
        if isinstance(value, list):
            return [sentence for each in value for sentence in sentences(each)]
        return [value.rstrip(".")] if isinstance(value, str) else []

    return "; ".join(sentences(body))


def _body(response: httpx2.Response) -> Json:
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


async def _save(response: httpx2.Response, file: BinaryIO, limit: int) -> None:
    file.seek(0)
    file.truncate()
    async for chunk in response.aiter_bytes():
        if file.tell() + len(chunk) > limit:
            raise UnreadableAttachment.too_large(limit)
        file.write(chunk)
        still_working()
    file.seek(0)
