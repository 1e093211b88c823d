import asyncio
import json
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import pytest
from mcp import Client

from servers.common.settings import Settings
from servers.hosting.address import Address
from servers.hosting.http import listening
from tests.fakes.desk import desk


@dataclass
class Hosted:
    url: str
    http: httpx2.AsyncClient
    audit_file: Path

    async def post(self, token, tool="get_ticket", arguments=None, *, method="tools/call", path="/mcp", headers=None):
        params = {"name": tool, "arguments": arguments or {"ticket_id": 1}} if method == "tools/call" else {}
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        }
        sent = {"mcp-protocol-version": "2026-07-28", "mcp-method": method, "mcp-name": tool, **(headers or {})}
        sent |= {"authorization": f"Bearer {token}"} if token else {}
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return await self.http.post(self.url + path, json=message, headers=sent)

    def audit(self, *fields):
        lines = map(json.loads, self.audit_file.read_text().splitlines())
        return [tuple(line[field] for field in fields) for line in lines]


@pytest.fixture
def hosted(tmp_path):
    @asynccontextmanager
    async def host(env, notes=None, **address):
        audit = tmp_path / "audit.jsonl"
        settings = Settings(env={"TRIAGE_AUDIT_LOG": str(audit), **env})
        async with (
            listening({"zendesk": desk(notes)}, settings, Address("127.0.0.1", 0, **address)) as url,
            httpx2.AsyncClient(timeout=30) as http,
        ):
            yield Hosted(url, http, audit)

    return host


@pytest.fixture
def skip_time(monkeypatch):
    """A function that moves this process's monotonic clock forward, and the event loop's with it."""
    real, skipped = time.monotonic, []
    monkeypatch.setattr(time, "monotonic", lambda: real() + sum(skipped))
    return skipped.append


@pytest.fixture
def progress_heard(monkeypatch):
    """An event that is set whenever a client's progress callback has run."""
    heard, call_tool = asyncio.Event(), Client.call_tool

    async def observed(client, name, arguments=None, timeout=None, progress_callback=None, **options):
        async def on_progress(*update):
            await progress_callback(*update)
            heard.set()

        return await call_tool(client, name, arguments, timeout, on_progress if progress_callback else None, **options)

    monkeypatch.setattr(Client, "call_tool", observed)
    return heard
