import time
from email.utils import formatdate

import httpx2
import pytest

from servers.common.deadline import deadline
from servers.common.errors import SourceError
from servers.common.upstream import with_retries

pytestmark = pytest.mark.usefixtures("waits")


async def fetch(*outcomes):
    """Each try meets the next outcome, and the last repeats."""
    left = list(outcomes)

    async def attempt():
        outcome = left.pop(0) if left[1:] else left[0]
        if isinstance(outcome, Exception):
            raise outcome
        return httpx2.Response(outcome) if isinstance(outcome, int) else outcome

    return await with_retries("Zendesk", attempt)


async def test_what_is_transient_is_retried_with_jitter(waits):
    response = await fetch(500, 429, httpx2.ReadError("reset"), httpx2.ConnectTimeout("slow"), 200)
    assert response.status_code == 200
    assert len(set(waits)) == 4


@pytest.mark.parametrize("status", [400, 401, 403, 404, 409, 422])
async def test_what_is_permanent_is_not(waits, status):
    assert ((await fetch(status, 200)).status_code, waits) == (status, [])


async def test_five_tries_end_in_a_message_that_quotes_no_header(waits):
    with pytest.raises(SourceError, match=r"^Zendesk failed after 5 tries \(ReadError\)") as raised:
        await fetch(httpx2.ReadError("Bearer hunter2"))
    assert (raised.value.kind, len(waits)) == ("unavailable", 4)
    assert "hunter2" not in str(raised.value)


async def test_a_request_that_cannot_be_written_is_not_retried(waits):
    with pytest.raises(SourceError, match="could not be written"):
        await fetch(httpx2.LocalProtocolError("Illegal header value"))
    assert waits == []


@pytest.mark.parametrize(
    ("headers", "least", "most"),
    [
        (lambda: {"retry-after": "30"}, 30, 30.25),
        (lambda: {"retry-after": formatdate(time.time() + 30, usegmt=True)}, 25, 30.25),
        *((lambda value=value: {"retry-after": value}, 0, 0.25) for value in ("soon", "-5", "nan", "inf")),
    ],
)
async def test_the_wait_asked_for_is_honoured(waits, headers, least, most):
    await fetch(httpx2.Response(429, headers=headers()), 200)
    assert least <= waits[0] <= most


async def test_a_wait_past_the_deadline_fails_at_once_and_says_how_long(waits):
    with pytest.raises(SourceError, match="a wait of 60 s"):
        async with deadline(12, None):
            await fetch(httpx2.Response(429, headers={"retry-after": "60"}))
    assert waits == []
