"""Servers as real processes: progress crosses each transport, and SIGTERM finishes the calls in flight."""

import asyncio
import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from agent.connect.servers import connect
from servers.common.settings import Settings
from servers.zendesk.schema import GetTicket
from tests.fakes.desk import SLOW

ROOT = Path(__file__).parents[3]
COMMAND = [sys.executable, "-m", "tests.fakes.desk"]
TOKEN = "a-token-of-a-decent-length"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def started(*arguments):
    env = os.environ | {"TRIAGE_SERVER_TOKENS": f"ci:read:{TOKEN}"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *arguments], cwd=ROOT, env=env, text=True, **pipes)


def wait_for(process, word):
    return next(line for line in process.stderr if word in line)


def terminate_during_calls(process, calls, release):
    """Send SIGTERM while this many slow calls are in flight, and release them once it has been handled."""
    for _ in range(calls):
        wait_for(process, "working")
    process.terminate()
    wait_for(process, "stopping")
    release.touch()


@pytest.fixture
def release(tmp_path):
    """The file whose creation lets the server finish its slow calls."""
    return tmp_path / "release"


@pytest.fixture
def slow_call(tmp_path, monkeypatch, skip_time, progress_heard):
    """Makes a call that outlasts the client's deadline, so only progress keeps it alive, and then runs `finish`."""
    monkeypatch.setattr(GetTicket, "seconds", 100)

    async def call(entry, finish):
        (tmp_path / ".mcp.json").write_text(json.dumps({"mcpServers": {"zendesk": entry}}))
        async with (
            connect(Settings(env={}), [tmp_path / ".mcp.json"], roles=["zendesk"]) as servers,
            asyncio.TaskGroup() as group,
        ):
            ticket = group.create_task(servers.call(GetTicket(ticket_id=SLOW)))
            await progress_heard.wait()
            for _ in range(2):
                skip_time(60)
                progress_heard.clear()
                await progress_heard.wait()
            await finish()
        return ticket.result()

    return call


async def test_progress_crosses_stdio(slow_call, release):
    entry = {"command": COMMAND[0], "args": [*COMMAND[1:], "stdio", str(release)], "cwd": str(ROOT)}
    assert (await slow_call(entry, lambda: asyncio.to_thread(release.touch))).id == SLOW


async def test_progress_crosses_http_and_sigterm_finishes_calls_of_both_protocols(slow_call, release):
    async def older_call(url):
        async with (
            httpx2.AsyncClient(headers=BEARER, timeout=600) as http,
            Client(streamable_http_client(url, http_client=http), mode="legacy", validate_tool_results=False) as client,
        ):
            return await client.call_tool("get_ticket", {"ticket_id": SLOW})

    with started("http", release) as server:
        try:
            (url,) = json.loads(wait_for(server, "listening"))["urls"]
            entry = {"type": "http", "url": url, "headers": BEARER}
            finish = partial(asyncio.to_thread, terminate_during_calls, server, 2, release)
            ticket, reply = await asyncio.gather(slow_call(entry, finish), older_call(url))
            assert (ticket.id, json.loads(reply.content[0].text)["id"]) == (SLOW, SLOW)
            assert server.wait(60) == 0
        finally:
            server.kill()


def test_sigterm_finishes_a_call_over_stdio(release):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "get_ticket", "arguments": {"ticket_id": SLOW}}},
    ]
    with started("stdio", release) as server:
        try:
            print(
                *(json.dumps({"jsonrpc": "2.0", **each}) for each in messages), sep="\n", file=server.stdin, flush=True
            )
            terminate_during_calls(server, 1, release)
            assert server.wait(60) == 0
            assert json.loads(server.stdout.readlines()[-1])["result"]["isError"] is False
            assert json.loads(wait_for(server, "audit"))["outcome"] == "ok"
        finally:
            server.kill()
