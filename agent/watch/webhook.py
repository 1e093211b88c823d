"""`--listen`: Zendesk's webhooks, and /healthz. A webhook's body only says which ticket to read."""

import asyncio
import base64
import hmac
import json
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from servers.common.connections import NO_KEEP_ALIVE, mark_authenticated
from servers.common.errors import ConfigError
from servers.common.settings import Settings

LARGEST_BODY_BYTES = 1 << 20  # an event holds a description and a comment, each of at most 64 KB
ANSWER_SECONDS = 5  # Zendesk waits for 12
RETRY_AFTER = {"Retry-After": "10"}  # Zendesk repeats a 503 only if it names a wait of under a minute

_PUBLIC_TEST_SECRET = "dGhpc19zZWNyZXRfaXNfZm9yX3Rlc3Rpbmdfb25seQ=="
_TICKET_ID = re.compile("[0-9]{1,18}")


def webhook_secret(settings: Settings) -> str:
    secret = settings.require("ZENDESK_WEBHOOK_SECRET", "the webhook's signing secret, which --listen needs")
    if secret == _PUBLIC_TEST_SECRET:
        advice = "Create the webhook, and use the secret that Zendesk then shows."
        raise ConfigError(f"ZENDESK_WEBHOOK_SECRET is Zendesk's test secret, which anyone can sign with. {advice}")
    return secret


def webhook_app(
    secret: str, on_ticket: Callable[[int], Awaitable[None]], health: Callable[[], Awaitable[Mapping[str, Any]]]
) -> Starlette:
    async def webhook(request: Request) -> Response:
        if (body := await _body(request)) is None:
            return JSONResponse({"error": f"The body is over the limit of {LARGEST_BODY_BYTES:,} bytes."}, 413)
        if not _is_signed(request, body, secret):
            return JSONResponse({"error": "The signature is wrong. Check ZENDESK_WEBHOOK_SECRET."}, 401)
        mark_authenticated(request.scope)
        payload = _json_object(body)
        if (ticket_id := _ticket_id(payload)) is not None:
            await asyncio.wait_for(on_ticket(ticket_id), ANSWER_SECONDS)
        elif not str(payload.get("type")).startswith("zen:event-type:"):
            return JSONResponse({"error": 'The body names no ticket. Send {"ticket_id": "{{ticket.id}}"}.'}, 400)
        return JSONResponse({"queued": ticket_id})

    async def healthz(_: Request) -> Response:
        return JSONResponse(await asyncio.wait_for(health(), ANSWER_SECONDS), headers=NO_KEEP_ALIVE)

    async def unavailable(request: Request, error: Exception) -> Response:
        return JSONResponse({"status": "down", "error": "The queue's database does not answer."}, 503, RETRY_AFTER)

    routes = [Route("/webhook", webhook, methods=["POST"]), Route("/healthz", healthz)]
    return Starlette(routes=routes, exception_handlers={Exception: unavailable})


async def _body(request: Request) -> bytes | None:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_BODY_BYTES:
                return None
    except ClientDisconnect:
        return b""
    return bytes(body)


def _is_signed(request: Request, body: bytes, secret: str) -> bool:
    """An old timestamp passes: Zendesk names no limit for its retries, and a replay can only have a ticket read."""
    timestamp = request.headers.get("x-zendesk-webhook-signature-timestamp", "").encode("latin-1")
    given = request.headers.get("x-zendesk-webhook-signature", "").encode("latin-1")
    return hmac.compare_digest(given, base64.b64encode(hmac.digest(secret.encode(), timestamp + body, "sha256")))


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        payload = json.loads(body, strict=False)  # a trigger puts a ticket's line breaks into its JSON as they are
    except (ValueError, RecursionError):
        return {}
    return payload if isinstance(payload, dict) else {}


def _ticket_id(payload: Mapping[str, Any]) -> int | None:
    match payload:
        case {"ticket_id": given} | {"ticket": {"id": given}}:
            text = str(given).strip()
        case {"subject": str(subject)} if subject.startswith("zen:ticket:"):
            text = subject.removeprefix("zen:ticket:")
        case _:
            return None
    return int(text) if _TICKET_ID.fullmatch(text) else None
