"""Servers as real processes: progress crosses each transport, and SIGTERM finishes the calls in flight."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import httpx2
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


async def slow_call(entry, folder, monkeypatch):
    """It outlasts the client's deadline, so only progress lets it finish."""
    (folder / ".mcp.json").write_text(json.dumps({"mcpServers": {"zendesk": entry}}))
    async with connect(Settings(env={}), [folder / ".mcp.json"], roles=["zendesk"]) as servers:
        await servers.connections["zendesk"].status()
        monkeypatch.setattr(GetTicket, "seconds", 1.2)
        return await servers.call(GetTicket(ticket_id=SLOW))


async def test_progress_crosses_stdio(tmp_path, monkeypatch):
    entry = {"command": COMMAND[0], "args": COMMAND[1:], "cwd": str(ROOT)}
    assert (await slow_call(entry, tmp_path, monkeypatch)).id == SLOW


async def test_progress_crosses_http_and_sigterm_finishes_calls_of_both_protocols(tmp_path, monkeypatch):
    async def older_call(url):
        async with (
            httpx2.AsyncClient(headers=BEARER) as http,
            Client(streamable_http_client(url, http_client=http), mode="legacy", validate_tool_results=False) as client,
        ):
            return await client.call_tool("get_ticket", {"ticket_id": SLOW})

    with started("http") as server:
        try:
            (url,) = json.loads(wait_for(server, "listening"))["urls"]
            entry = {"type": "http", "url": url, "headers": BEARER}
            calls = asyncio.gather(slow_call(entry, tmp_path, monkeypatch), older_call(url))
            for _ in range(2):
                await asyncio.to_thread(wait_for, server, "working")
            server.terminate()
            ticket, reply = await calls
            assert (ticket.id, json.loads(reply.content[0].text)["id"]) == (SLOW, SLOW)
            assert server.wait(20) == 0
        finally:
            server.kill()


def test_sigterm_finishes_a_call_over_stdio():
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "get_ticket", "arguments": {"ticket_id": SLOW}}},
    ]
    with started() as server:
        try:
            print(
                *(json.dumps({"jsonrpc": "2.0", **each}) for each in messages), sep="\n", file=server.stdin, flush=True
            )
            wait_for(server, "working")
            server.terminate()
            assert server.wait(20) == 0
            assert json.loads(server.stdout.readlines()[-1])["result"]["isError"] is False
            assert json.loads(wait_for(server, "audit"))["outcome"] == "ok"
        finally:
            server.kill()
