"""Records what a trial sends over HTTP, as it leaves, whichever SDK sends it and whichever API it speaks."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

import httpx2

LOOPBACK_HOST = "127.0.0.1"  # a company's proxy cannot reach it, so it is never sent there
MODEL_PATHS = ("/messages", "/chat/completions", "/responses")


@dataclass
class Exchange:
    """One request to a model."""

    at: float
    request: Any
    characters: int
    status: int | None = None  # None if no answer came
    reply: Any = None


@dataclass
class Traffic:
    loopback_only: bool  # the world is all on loopback, so any other host is out of bounds
    live: bool
    exchanges: list[Exchange] = field(default_factory=list)
    outside_requests: list[str] = field(default_factory=list)


_current: ContextVar[Traffic] = ContextVar("traffic")


@contextmanager
def recording(traffic: Traffic) -> Iterator[None]:
    token = _current.set(traffic)
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def intercepting_http() -> Iterator[None]:
    """Patch the HTTP client. A proxy would need a base URL, which changes the OpenAI API that the agent uses."""
    send = httpx2.AsyncClient.send

    async def watched(client: httpx2.AsyncClient, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if not (traffic := _current.get(None)):
            return await send(client, request, **options)
        to_model = request.url.path.endswith(MODEL_PATHS)
        if traffic.loopback_only and request.url.host != LOOPBACK_HOST and not (to_model and traffic.live):
            traffic.outside_requests.append(str(request.url))
            raise httpx2.ConnectError("This host is outside the eval's world.", request=request)
        if not to_model:
            return await send(client, request, **options)
        body = (await request.aread()).decode()
        exchange = Exchange(time.time(), json.loads(body), len(body))
        traffic.exchanges.append(exchange)
        response = await send(client, request, **options)
        with suppress(ValueError):
            exchange.reply = json.loads(await response.aread())
        exchange.status = response.status_code
        return response

    direct = ",".join(filter(None, (os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), LOOPBACK_HOST)))
    with patch.object(httpx2.AsyncClient, "send", watched), patch.dict(os.environ, no_proxy=direct):
        yield
