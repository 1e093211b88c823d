import asyncio
import io
import json
from contextlib import asynccontextmanager

import pytest

from servers.build import build_services
from servers.common.settings import Settings
from servers.hosting.address import Address
from servers.hosting.http import listening
from tests.fakes.command import command
from tests.fakes.quota import FixedWindow
from tests.fakes.zendesk import FakeZendesk

TOKEN = "made-up-token-of-a-hosted-server-0123456789"


@pytest.fixture
def zendesk(clock):
    with FakeZendesk().serving() as fake:
        fake.quota = FixedWindow(25, 60, clock)
        for number in range(1, 41):
            fake.add_ticket(number, f"Export {number} fails", "The export crashes")
        yield fake


@pytest.fixture(params=["in-process", "hosted"])
def reaching(request, zendesk, tmp_path):
    @asynccontextmanager
    async def env():
        if request.param == "in-process":
            yield zendesk.env
            return
        settings = Settings(env=zendesk.env | {"TRIAGE_SERVER_TOKENS": f"ci:write:{TOKEN}"}, allow_writes=True)
        async with listening(build_services(settings, ["zendesk"]), settings, Address("127.0.0.1", 0)) as url:
            entry = {"type": "http", "url": f"{url}/mcp", "headers": {"Authorization": f"Bearer {TOKEN}"}}
            (config := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"zendesk": entry}}))
            yield {"TRIAGE_MCP_CONFIG": str(config)}

    return env


@pytest.fixture
def log(clock):
    """Standard error. No reset comes until the user has been told of the wait."""
    told = asyncio.Event()

    class Log(io.StringIO):
        def write(self, text):
            if '"waiting"' in text:
                told.set()
            return super().write(text)

    clock.before_skipping = lambda: asyncio.wait_for(told.wait(), 60)
    return Log()


async def triage(env, log, *flags):
    return await command(env, "triage", *range(1, 41), "--format", "json", *flags, stderr=log)


async def test_a_batch_waits_out_each_reset_and_leaves_a_fifth(zendesk, reaching, log):
    async with reaching() as env:
        outcome = await triage(env, log)
    assert (outcome.status, len(outcome.reports)) == (0, 40)
    assert len(zendesk.quota.taken) >= 4
    assert max(zendesk.quota.taken.values()) == 20
    wait = next(line["message"] for line in outcome.logs if line["event"] == "waiting")
    assert "s for Zendesk's rate limit to reset: the quota of 25 is used up" in wait


async def test_a_quota_that_others_have_spent_is_waited_for(zendesk, reaching, log):
    for _ in range(25):
        zendesk.quota.take()
    async with reaching() as env:
        outcome = await triage(env, log, "--concurrency", 1)
    assert (outcome.status, zendesk.quota.refused <= 3) == (0, True)  # the first ticket's requests go out together


async def test_notes_keep_within_the_lower_limit_on_updates(zendesk, log, clock):
    zendesk.quota.limit, zendesk.update_quota = 700, FixedWindow(10, 60, clock)
    outcome = await triage(zendesk.env, log, "--post")
    assert [report["note"] for report in outcome.reports] == ["posted"] * 40
    assert max(zendesk.update_quota.taken.values()) == 8


async def test_a_limit_that_never_lifts_is_an_error(zendesk):
    zendesk.fail("/oauth/tokens", 429, times=999, headers={"Retry-After": "1"})
    outcome = await command(zendesk.env, "triage", 1, "--format", "json")
    assert (outcome.status, "refused 10 tries" in outcome.problem) == (1, True)
