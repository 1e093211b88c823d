"""Requests to a model's provider: what is retried, what is not, and how each failure is put."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import structlog
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_random_exponential

from agent.guards import gate
from agent.model.budget import Meter, Stopped
from agent.model.providers.endpoint import NO_KEY, Account, Endpoint, WebPage
from servers.common.retry import requested_wait

TRIES = 5
LONGEST_DETAIL = 200

T = TypeVar("T")
log = structlog.get_logger()
backoff = wait_random_exponential(multiplier=0.5, max=8)


class _Transient(Exception):
    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class Line:
    """One for a whole batch: once the key or the model's name is rejected, no other ticket asks again."""

    def __init__(self, account: Account, endpoint: Endpoint) -> None:
        self.account = account
        self.endpoint = endpoint
        self._rejected: str | None = None

    def ensure_open(self) -> None:
        if self._rejected:
            raise Stopped(self._rejected)

    async def send(self, request: Callable[[], Awaitable[T]], meter: Meter) -> T:
        name = self.account.name

        def pause(state: RetryCallState) -> float:
            error = state.outcome and state.outcome.exception()
            asked = error.wait if isinstance(error, _Transient) else 0
            wait = asked + backoff(state)
            failed = f"{name} failed after {state.attempt_number} {'tries' if state.attempt_number > 1 else 'try'}"
            if asked and asked >= meter.seconds_left:
                raise Stopped(f"{failed} ({error}). It asks for a wait of {asked:.0f} s, which is past the deadline.")
            if state.attempt_number >= TRIES or wait >= meter.seconds_left:
                where = self.account.url_variable if self.account.base_url else "the provider's status"
                raise Stopped(f"{failed} ({error}). Check {where}, then try again.")
            log.warning("retrying", service=name, cause=str(error), attempt=state.attempt_number, wait=round(wait, 2))
            return wait

        async def once() -> T:
            self.ensure_open()
            try:
                return await request()
            except self.endpoint.connection_error as error:
                if isinstance(error.__cause__, WebPage):
                    raise Stopped(
                        f"The reply is a web page, not a model's. Check {self.account.url_variable}."
                    ) from None
                raise _Transient("no connection") from None
            except self.endpoint.status_error as error:
                raise self._explained(error) from None

        return await AsyncRetrying(retry=retry_if_exception_type(_Transient), wait=pause)(once)

    def _explained(self, error: Any) -> Exception:
        account, status = self.account, error.status_code
        if status in (401, 403):  # the provider's own message may quote the key
            fault = "is not set, and the endpoint wants a key" if account.key == NO_KEY else "was rejected"
            self._rejected = f"{account.key_variable} {fault} (HTTP {status}). Set it to a key for {account.name}."
        elif status == 404 or 300 <= status < 400:
            places = f"the id in --model{f' and {account.url_variable}' if account.base_url else ''}"
            self._rejected = f"{account.name} was not found (HTTP {status}). Check {places}."
        elif status == 402 or getattr(error, "code", None) == "insufficient_quota":
            self._rejected = f"The account behind {account.key_variable} is out of credit (HTTP {status}). Top it up."
        elif status in (408, 409, 429) or status >= 500:
            return _Transient(f"HTTP {status}", requested_wait(error.response.headers) or 0)
        else:
            return Stopped(f"{account.name} rejected the request (HTTP {status}): {self.detail(error)}")
        return Stopped(self._rejected)

    def detail(self, error: Exception) -> str:
        match getattr(error, "body", None):
            case {"error": {"message": str(text)}} | {"message": str(text)}:
                pass
            case _:
                text = str(error)
        return " ".join(gate.inbound(text.replace(self.account.key, "[key]")).split())[:LONGEST_DETAIL]
