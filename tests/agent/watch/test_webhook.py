import json

import httpx2
import pytest

from agent.watch.webhook import LARGEST_BODY_BYTES, webhook_app
from tests.fakes.watching import SECRET, signed

EVENT = {"type": "zen:event-type:ticket.comment_added", "subject": "zen:ticket:7", "id": "99", "detail": {"id": "7"}}


async def delivered(body, headers, failure=None):
    queued = []

    async def on_ticket(ticket_id):
        if failure:
            raise failure
        queued.append(ticket_id)

    transport = httpx2.ASGITransport(webhook_app(SECRET, on_ticket, None), raise_app_exceptions=False)
    async with httpx2.AsyncClient(transport=transport) as http:
        return await http.post("http://watch.example/webhook", content=body, headers=headers), queued


@pytest.mark.parametrize(
    ("body", "status", "queued"),
    [
        (b'{"ticket_id": "7"}', 200, [7]),
        (b'\xef\xbb\xbf{"ticket_id": 7, "text": "two\nlines"}', 200, [7]),
        (b'{"ticket": {"id": " 7"}}', 200, [7]),
        (json.dumps(EVENT).encode(), 200, [7]),
        (b'{"type": "zen:event-type:user.created", "subject": "zen:user:7", "detail": {"id": "7"}}', 200, []),
        (b'{"ticket_id": "{{ticket.id}}"}', 400, []),
        (b'{"ticket_id": 99999999999999999999}', 400, []),
        (b"[" * 100_000, 400, []),
        (b"\xff", 400, []),
        (b" " * (LARGEST_BODY_BYTES + 1), 413, []),
    ],
    ids=range(10),
)
async def test_a_signed_body_names_at_most_one_ticket(body, status, queued):
    response, got = await delivered(body, signed(body))
    assert (response.status_code, got) == (status, queued)


@pytest.mark.parametrize(
    "headers",
    [
        {},
        signed(b'{"ticket_id": 7}', "another secret"),
        signed(b'{"ticket_id": 8}'),
        signed(b'{"ticket_id": 7}') | {"X-Zendesk-Webhook-Signature-Timestamp": "2027-01-05T00:00:00Z"},
        {"X-Zendesk-Webhook-Signature": b"\xe9"},
    ],
)
async def test_a_wrong_signature_is_401(headers):
    response, queued = await delivered(b'{"ticket_id": 7}', headers)
    assert (response.status_code, queued) == (401, [])


async def test_zendesk_is_asked_to_send_again_what_could_not_be_queued():
    response, _ = await delivered(b'{"ticket_id": 7}', signed(b'{"ticket_id": 7}'), OSError())
    assert (response.status_code, response.headers["retry-after"]) == (503, "10")
