"""Requests to a model's provider: what is retried, what is not, and the message for each failure."""

import re
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from agent.guards import filters
from agent.model.budget import BudgetMeter
from agent.model.errors import ModelStopped
from agent.model.providers.endpoint import NO_KEY, Endpoint, ModelAccount, WebPage
from servers.common.errors import SourceError
from servers.common.retry import Transient, requested_wait, retry

FIRST_WAIT_SECONDS = 0.5  # an overloaded model takes longer to recover than a REST API
LONGEST_DETAIL = 200

# Anthropic says it in a 400's message; OpenAI in the type or the code of what looks like a rate limit.
_NO_CREDIT = re.compile(
    r"credit.balance|specified (?:\w+ )?API usage limits|insufficient_quota|billing_(?:hard|not|error)"
)

T = TypeVar("T")


class ModelClient:
    """Shared by a whole batch: once the key or the model's name is rejected, no other ticket asks again."""

    def __init__(self, account: ModelAccount, endpoint: Endpoint) -> None:
        self.account = account
        self.endpoint = endpoint
        self._rejected: str | None = None

    def check_not_rejected(self) -> None:
        if self._rejected:
            raise ModelStopped(self._rejected)

    async def send(self, request: Callable[[], Awaitable[T]], meter: BudgetMeter) -> T:
        async def once() -> T:
            self.check_not_rejected()
            try:
                return await request()
            except self.endpoint.connection_error as error:
                if isinstance(error.__cause__, WebPage):
                    raise ModelStopped(
                        f"The reply is a web page, not a model's. Check {self.account.url_variable}."
                    ) from None
                raise Transient("no connection") from None
            except self.endpoint.status_error as error:
                raise self._error_for(error) from None

        where = self.account.url_variable if self.account.base_url else "the provider's status"
        try:
            return await retry(
                self.account.name,
                once,
                seconds_left=lambda: meter.seconds_left,
                advice=f"Check {where}, then try again.",
                first_wait=FIRST_WAIT_SECONDS,
            )
        except SourceError as error:
            raise ModelStopped(str(error)) from None

    def _error_for(self, error: Any) -> Exception:
        account, status = self.account, error.status_code
        if status in (401, 403):  # the provider's own message may quote the key
            fault = "is not set, and the endpoint wants a key" if account.key == NO_KEY else "was rejected"
            self._rejected = f"{account.key_variable} {fault} (HTTP {status}). Set it to a key for {account.name}."
        elif status == 404 or 300 <= status < 400:
            places = f"the id in --model{f' and {account.url_variable}' if account.base_url else ''}"
            self._rejected = f"{account.name} was not found (HTTP {status}). Check {places}."
        elif status == 402 or (status in (400, 429) and _NO_CREDIT.search(str(error.body))):
            self._rejected = f"The account behind {account.key_variable} is out of credit (HTTP {status}). Top it up."
        elif status in (408, 409, 429) or status >= 500:
            return Transient(f"HTTP {status}", requested_wait(error.response.headers))
        else:
            return ModelStopped(f"{account.name} rejected the request (HTTP {status}): {self.detail(error)}")
        return ModelStopped(self._rejected)

    def detail(self, error: Exception) -> str:
        match getattr(error, "body", None):
            case {"error": {"message": str(text)}} | {"message": str(text)}:
                pass
            case _:
                text = str(error)
        return " ".join(filters.from_model(text.replace(self.account.key, "[key]")).split())[:LONGEST_DETAIL]
