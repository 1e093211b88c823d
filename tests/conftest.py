import asyncio
import os
import time

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def no_real_accounts(monkeypatch, shared_cache):
    """No test may reach an account, a model or a cache that the developer's shell names."""
    for name in list(os.environ):
        if name.startswith(("ZENDESK_", "SENTRY_", "TRIAGE_", "ANTHROPIC_", "OPENAI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TRIAGE_CACHE_DIR", str(shared_cache))


@pytest.fixture
def waits(monkeypatch):
    """The pauses between retries, recorded and not slept."""
    asked = []

    async def sleep(seconds):
        asked.append(seconds)

    monkeypatch.setattr("servers.common.retry.sleep", sleep)
    return asked


@pytest.fixture
def clock(monkeypatch):
    """The time that rate limits go by. A wait for a reset is recorded in `clock.waits`, and skipped."""

    def now():
        return now.seconds

    async def sleep(seconds):
        until = now.seconds + seconds
        now.waits.append(seconds)
        await now.before_skipping()
        now.seconds = max(now.seconds, until)

    now.seconds, now.waits, now.before_skipping = float(int(time.time())), [], lambda: asyncio.sleep(0)
    monkeypatch.setattr("servers.common.pacing.monotonic", now)
    monkeypatch.setattr("servers.common.pacing.sleep", sleep)
    monkeypatch.setattr("servers.sentry.rate_limits.time", now)
    monkeypatch.setattr("servers.sentry.rate_limits.CLOCK_TOLERANCE", float("inf"))
    return now
