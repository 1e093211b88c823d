from contextlib import asynccontextmanager
from functools import cache

import pytest

from agent.connect.connection import in_process
from servers.common.settings import Settings
from servers.demo.sentry_data import write_stub
from servers.demo.spec import demo_spec
from servers.hosting.protocol import mcp_server
from servers.sentry.server import service
from tests.fakes.sentry import FakeSentry


@cache
def demo_issues():
    return demo_spec().issues


@pytest.fixture(scope="session")
def running_fake():
    with FakeSentry().running() as fake:
        yield fake


@pytest.fixture
def fake(running_fake):
    """The demo's issues, on a server that every test shares."""
    url = running_fake.url
    running_fake.__init__(demo_issues())
    running_fake.url = url
    return running_fake


@pytest.fixture
def connect():
    return lambda env: in_process("sentry", mcp_server(service(Settings(env=env))))


@pytest.fixture(params=["stub", "rest"])
def sentry(request, fake, connect, tmp_path):
    """Connects to the demo's issues and any more, through each back end in turn."""

    @asynccontextmanager
    async def open_with(*more):
        if request.param == "stub":
            write_stub([*demo_issues(), *more], tmp_path)
        for spec in more:
            fake.add(spec)
        async with connect(fake.env if request.param == "rest" else {"TRIAGE_SENTRY_STUB": str(tmp_path)}) as server:
            yield server

    return open_with
